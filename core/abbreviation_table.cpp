#include "core/abbreviation_table.h"

#include <string>
#include <unordered_map>

#include "core/names.h"
#include "core/parse.h"

namespace tenon {
namespace {

constexpr std::pair<int32_t, std::string_view> kByMinutesEast[] = {
    {-600, "HST TAHT"},
    {-570, "MART"},
    {-540, "AKST GAMT"},
    {-480, "AKDT PST"},
    {-420, "MST PDT"},
    {-360, "CST GALT MDT"},
    {-300, "ACT CDT COT EST PET"},
    {-240, "AMT AST BOT EDT"},
    {-210, "NFT NST"},
    {-180, "ADT BRA BRT CLST GFT PMST PYST UYT WGT"},
    {-150, "NDT"},
    {-120, "BRST FNT PMDT UYST WGST"},
    {-60, "AZOT EGT FNST"},
    {0, "AZOST EGST GMT UCT UT UTC WET Z ZULU"},
    {60, "BST CET MET MEZ WAT WETDST"},
    {120, "BDST CEST CETDST EET IST MEST MESZ METDST SAST"},
    {180, "EAT EEST EETDST FET IDT"},
    {210, "IRT"},
    {240, "MSD MUT RET SCT"},
    {270, "AFT"},
    {300, "MUST MVT PKT TFT TJT UZT"},
    {345, "NPT"},
    {360, "ALMT BDT BTT KGST PKST UZST XJT YEKST"},
    {390, "MMT"},
    {420, "ALMST CXT ICT WAST"},
    {480, "AWST BNT BORT CCT HKT MYT PHT WADT"},
    {525, "ACWST"},
    {540, "AWSST JAYT JST KST PWT ULAST WDT"},
    {570, "ACST CAST"},
    {600, "AEST CHUT DDUT KDT LIGT MPT PGT TRUT YAPT"},
    {630, "ACDT ACSST CADT LHST SADT"},
    {660, "AEDT AESST PONT VUT"},
    {720, "FJT GILT MHT NZST NZT TVT WAKT WFT"},
    {765, "CHAST"},
    {780, "FJST NZDT TOT"},
    {825, "CHADT"},
};

constexpr std::pair<std::string_view, std::string_view> kByZone[] = {
    {"America/Argentina/Buenos_Aires", "ARST ART"},
    {"America/Asuncion", "PYT"},
    {"America/Caracas", "VET"},
    {"America/Guyana", "GYT"},
    {"America/Santiago", "CLT"},
    {"Antarctica/Davis", "DAVT"},
    {"Antarctica/Mawson", "MAWT"},
    {"Asia/Anadyr", "ANAST ANAT"},
    {"Asia/Ashgabat", "TMT"},
    {"Asia/Baku", "AZST AZT"},
    {"Asia/Bishkek", "KGT"},
    {"Asia/Colombo", "LKT"},
    {"Asia/Irkutsk", "IRKST IRKT"},
    {"Asia/Kamchatka", "PETST PETT"},
    {"Asia/Krasnoyarsk", "KRAST KRAT"},
    {"Asia/Magadan", "MAGST MAGT"},
    {"Asia/Novosibirsk", "NOVST NOVT"},
    {"Asia/Omsk", "OMSST OMST"},
    {"Asia/Singapore", "SGT"},
    {"Asia/Tbilisi", "GEST GET"},
    {"Asia/Ulaanbaatar", "ULAT"},
    {"Asia/Vladivostok", "VLAST VLAT"},
    {"Asia/Yakutsk", "YAKST YAKT"},
    {"Asia/Yekaterinburg", "YEKT"},
    {"Asia/Yerevan", "AMST"},
    {"Atlantic/Stanley", "FKST FKT"},
    {"Australia/Lord_Howe", "LHDT"},
    {"Europe/Moscow", "MSK"},
    {"Europe/Volgograd", "VOLT"},
    {"Indian/Chagos", "IOT"},
    {"Pacific/Easter", "EASST EAST"},
    {"Pacific/Fakaofo", "TKT"},
    {"Pacific/Kiritimati", "LINT"},
    {"Pacific/Kosrae", "KOST"},
    {"Pacific/Niue", "NUT"},
    {"Pacific/Rarotonga", "CKT"},
};

constexpr std::string_view kCommon =
    "AEST BST CDT CEST CET CST EDT EEST EET EST GMT JST KST MDT MSK MST PDT PST UTC WET Z ZULU";

template <typename Visit>
void for_each_name(std::string_view names, Visit visit) {
  do {
    visit(take_while(names, is_letter));
  } while (take_char(names, ' '));
}

std::unordered_map<std::string, Abbreviation> make_table() {
  std::unordered_map<std::string, Abbreviation> table;
  for (const auto& entry : kByMinutesEast) {
    for_each_name(entry.second, [&](std::string_view name) { table[ascii_lower(name)] = {name, entry.first * 60}; });
  }
  for (const auto& entry : kByZone) {
    for_each_name(entry.second, [&](std::string_view name) { table[ascii_lower(name)] = {name, 0, entry.first}; });
  }
  for_each_name(kCommon, [&](std::string_view name) { table.at(ascii_lower(name)).is_common = true; });
  return table;
}

}  // namespace

const Abbreviation* find_abbreviation(std::string_view name) {
  static const auto* const kTable = new auto(make_table());
  const auto found = kTable->find(ascii_lower(name));
  return found != kTable->end() ? &found->second : nullptr;
}

}  // namespace tenon
