// Tables with the columns, distributions and value lists of clause 4.2 of the TPC-H specification, which is the
// Transaction Processing Performance Council's. The random numbers and the comments' grammar are not those of its
// generator, so the queries' answers differ from the published ones.
#include <string>
#include <vector>

#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"
#include "types/times/datetime.h"

namespace tenon::bench {
namespace {

using Words = std::vector<std::string_view>;

constexpr int64_t kStartDate = days_from_civil({1992, 1, 1});
constexpr int64_t kCurrentDate = days_from_civil({1995, 6, 17});
constexpr int64_t kEndDate = days_from_civil({1998, 12, 31});

Words split(std::string_view list, char separator = ' ') {
  Words words;
  for (size_t end = 0; end != std::string_view::npos; list.remove_prefix(std::min(end, list.size() - 1) + 1)) {
    end = list.find(separator);
    words.push_back(list.substr(0, end));
  }
  return words;
}

// One table's stream of random values. Draw a row's values within braces, which fix the order of evaluation.
class Dice {
 public:
  explicit Dice(uint64_t stream) : stream_(stream) {}

  int64_t between(int64_t least, int64_t most) { return least + draw(throws_++, stream_, most - least + 1); }
  std::string number(int64_t least, int64_t most) { return std::to_string(between(least, most)); }
  std::string pick(const Words& words) { return std::string(words[between(0, std::ssize(words) - 1)]); }

  std::string pick_each(const std::vector<Words>& lists) {
    std::string text;
    for (const Words& words : lists) text += (text.empty() ? "" : " ") + pick(words);
    return text;
  }

  std::string address() {
    constexpr std::string_view kSymbols = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ ,";
    std::string text(between(10, 40), ' ');
    for (char& symbol : text) symbol = kSymbols[between(0, kSymbols.size() - 1)];
    return text;
  }

  std::string phone(int64_t nation) {
    const auto groups = {nation + 10, between(100, 999), between(100, 999), between(1000, 9999)};
    return fmt::to_string(fmt::join(groups, "-"));
  }

  // A piece of one long text, as in the specification.
  std::string comment(int64_t least, int64_t most) {
    static const std::string pool = Dice(63).sentences(size_t{8} << 20);
    const int64_t length = between(least, most);
    return pool.substr(between(0, std::ssize(pool) - length), length);
  }

 private:
  // The first words of each list are the commonest, so that about one order in a hundred has special requests.
  std::string sentences(size_t bytes) {
    const Words adjectives = split(
        "regular final ironic even bold special pending unusual express silent furious sly "
        "careful blithe quick fluffy slow quiet ruthless thin close dogged daring brave");
    const Words nouns = split(
        "packages requests accounts deposits foxes ideas theodolites instructions dependencies "
        "excuses platelets asymptotes courts dolphins multipliers sauternes warthogs frets dinos "
        "attainments somas patterns forges braids frays warhorses dugouts notornis epitaphs");
    const Words verbs = split(
        "sleep wake are cajole haggle nag use boost affix detect integrate maintain nod was lose "
        "sublate solve thrash promise engage hinder print x-ray breach eat grow impress mold");
    const Words adverbs = split("slyly carefully furiously quickly blithely fluffily sometimes always never quietly");
    const Words prepositions = split("about above across after against along among around at atop before behind");
    const Words terminators = split(". . . ; : ? ! -- ,");
    const auto word = [&](const Words& words) { return words[between(0, between(0, std::ssize(words) - 1))]; };
    std::string text;
    while (text.size() < bytes) {
      for (const Words* words : {&adjectives, &nouns, &verbs, &adverbs, &prepositions, &nouns}) {
        text.append(" ").append(word(*words));
      }
      text += word(terminators);
    }
    return text;
  }

  uint64_t stream_;
  uint64_t throws_ = 0;
};

std::string money(int64_t cents) {
  return fmt::format("{}{}.{:02}", cents < 0 ? "-" : "", std::abs(cents) / 100, std::abs(cents) % 100);
}

std::string date(int64_t day) {
  std::string text;
  append_date(text, static_cast<int32_t>(day));
  return text;
}

void put_row(fmt::ostream& file, std::initializer_list<std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    const char* quote = cell.find(',') != std::string::npos || cell.starts_with(' ') || cell.ends_with(' ') ? "\"" : "";
    line.append(quote).append(cell).append(quote) += ',';
  }
  line.back() = '\n';
  file.print("{}", line);
}

struct Sizes {
  int64_t suppliers;
  int64_t parts;
  int64_t customers;
  int64_t clerks;

  // Each part has four suppliers, numbered from 0. The step is kept short enough for them to differ.
  [[nodiscard]] int64_t supplier_of(int64_t part, int64_t number) const {
    const int64_t step = suppliers / 4 + (part - 1) / suppliers % (suppliers / 12);
    return (part + number * step) % suppliers + 1;
  }
};

int64_t retail_cents(int64_t part) { return 90'000 + part / 10 % 20'001 + 100 * (part % 1'000); }

void write_places() {
  const Words regions = split("AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST", ',');
  const Words nations = split(
      "ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,INDONESIA,IRAN,IRAQ,"
      "JAPAN,JORDAN,KENYA,MOROCCO,MOZAMBIQUE,PERU,CHINA,ROMANIA,SAUDI ARABIA,VIETNAM,RUSSIA,"
      "UNITED KINGDOM,UNITED STATES",
      ',');
  const Words region_of_nation = split("0 1 1 1 4 0 3 3 2 2 4 4 2 4 0 0 0 1 2 3 4 2 3 3 1");
  Dice dice(0);
  write_file("region.csv", "r_regionkey,r_name,r_comment", regions.size(), [&](fmt::ostream& file, uint64_t row) {
    put_row(file, {std::to_string(row), std::string(regions[row]), dice.comment(31, 115)});
  });
  write_file("nation.csv", "n_nationkey,n_name,n_regionkey,n_comment", nations.size(),
             [&](fmt::ostream& file, uint64_t row) {
               put_row(file, {std::to_string(row), std::string(nations[row]), std::string(region_of_nation[row]),
                              dice.comment(31, 114)});
             });
}

void write_suppliers(const Sizes& sizes) {
  Dice dice(1);
  write_file("supplier.csv", "s_suppkey,s_name,s_address,s_nationkey,s_phone,s_acctbal,s_comment", sizes.suppliers,
             [&](fmt::ostream& file, uint64_t row) {
               const int64_t nation = dice.between(0, 24);
               std::string comment = dice.comment(25, 100);
               if (row % 1'000 == 57) {
                 comment.replace(0, 8, "Customer");
                 comment.replace(comment.size() - 10, 10, row % 2'000 == 57 ? "Complaints" : "Recommends");
               }
               put_row(file,
                       {std::to_string(row + 1), fmt::format("Supplier#{:09}", row + 1), dice.address(),
                        std::to_string(nation), dice.phone(nation), money(dice.between(-99'999, 999'999)), comment});
             });
}

void write_parts(const Sizes& sizes) {
  Words colors = split(
      "almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished chartreuse "
      "chiffon chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral forest "
      "frosted "
      "gainsboro ghost goldenrod green grey honeydew hot indian ivory khaki lace lavender lawn lemon light lime linen "
      "magenta maroon medium metallic midnight mint misty moccasin navajo navy olive orange orchid pale papaya peach "
      "peru pink plum powder puff purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow "
      "spring steel tan thistle tomato turquoise violet wheat white yellow");
  const std::vector<Words> types{split("STANDARD SMALL MEDIUM LARGE ECONOMY PROMO"),
                                 split("ANODIZED BURNISHED PLATED POLISHED BRUSHED"),
                                 split("TIN NICKEL BRASS STEEL COPPER")};
  const std::vector<Words> containers{split("SM LG MED JUMBO WRAP"), split("CASE BOX BAG JAR PKG PACK CAN DRUM")};
  Dice dice(2);
  write_file("part.csv", "p_partkey,p_name,p_mfgr,p_brand,p_type,p_size,p_container,p_retailprice,p_comment",
             sizes.parts, [&](fmt::ostream& file, uint64_t row) {
               for (int i = 0; i < 5; ++i) std::swap(colors[i], colors[dice.between(i, std::ssize(colors) - 1)]);
               const std::string maker = dice.number(1, 5);
               put_row(
                   file,
                   {std::to_string(row + 1), fmt::to_string(fmt::join(colors.begin(), colors.begin() + 5, " ")),
                    "Manufacturer#" + maker, "Brand#" + maker + dice.number(1, 5), dice.pick_each(types),
                    dice.number(1, 50), dice.pick_each(containers), money(retail_cents(row + 1)), dice.comment(5, 22)});
             });
  write_file("partsupp.csv", "ps_partkey,ps_suppkey,ps_availqty,ps_supplycost,ps_comment", sizes.parts * 4,
             [&](fmt::ostream& file, uint64_t row) {
               const int64_t part = row / 4 + 1;
               put_row(file, {std::to_string(part), std::to_string(sizes.supplier_of(part, row % 4)),
                              dice.number(1, 9'999), money(dice.between(100, 100'000)), dice.comment(49, 198)});
             });
}

void write_customers(const Sizes& sizes) {
  const Words segments = split("AUTOMOBILE BUILDING FURNITURE MACHINERY HOUSEHOLD");
  Dice dice(3);
  write_file("customer.csv", "c_custkey,c_name,c_address,c_nationkey,c_phone,c_acctbal,c_mktsegment,c_comment",
             sizes.customers, [&](fmt::ostream& file, uint64_t row) {
               const int64_t nation = dice.between(0, 24);
               put_row(file, {std::to_string(row + 1), fmt::format("Customer#{:09}", row + 1), dice.address(),
                              std::to_string(nation), dice.phone(nation), money(dice.between(-99'999, 999'999)),
                              dice.pick(segments), dice.comment(29, 116)});
             });
}

struct Order {
  int64_t key;
  int64_t day;
  int64_t lines;
  int64_t open_lines = 0;
  int64_t cents = 0;
};

void write_line(fmt::ostream& file, Dice& dice, const Sizes& sizes, Order& order, int64_t number) {
  static const Words instructions = split("DELIVER IN PERSON,COLLECT COD,NONE,TAKE BACK RETURN", ',');
  static const Words modes = split("REG AIR,AIR,RAIL,SHIP,TRUCK,MAIL,FOB", ',');
  static const Words return_flags = split("R A");
  const int64_t part = dice.between(1, sizes.parts);
  const int64_t quantity = dice.between(1, 50);
  const int64_t cents = quantity * retail_cents(part);
  const int64_t discount = dice.between(0, 10);
  const int64_t tax = dice.between(0, 8);
  const int64_t shipped = order.day + dice.between(1, 121);
  const int64_t received = shipped + dice.between(1, 30);
  order.cents += cents * (100 - discount) * (100 + tax) / 10'000;
  order.open_lines += shipped > kCurrentDate;
  put_row(file,
          {std::to_string(order.key), std::to_string(part), std::to_string(sizes.supplier_of(part, dice.between(0, 3))),
           std::to_string(number), std::to_string(quantity), money(cents), money(discount), money(tax),
           received <= kCurrentDate ? dice.pick(return_flags) : "N", shipped > kCurrentDate ? "O" : "F", date(shipped),
           date(order.day + dice.between(30, 90)), date(received), dice.pick(instructions), dice.pick(modes),
           dice.comment(10, 43)});
}

void write_orders(const Sizes& sizes) {
  const Words priorities = split("1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW", ',');
  Dice dice(4);
  std::vector<Order> orders;
  write_file("lineitem.csv",
             "l_orderkey,l_partkey,l_suppkey,l_linenumber,l_quantity,l_extendedprice,l_discount,l_tax,l_returnflag,"
             "l_linestatus,l_shipdate,l_commitdate,l_receiptdate,l_shipinstruct,l_shipmode,l_comment",
             sizes.customers * 10, [&](fmt::ostream& file, int64_t row) {
               // Only the first 8 keys of every 32 are used.
               Order order{row / 8 * 32 + row % 8 + 1, dice.between(kStartDate, kEndDate - 151), dice.between(1, 7)};
               for (int64_t number = 1; number <= order.lines; ++number) write_line(file, dice, sizes, order, number);
               orders.push_back(order);
             });
  write_file(
      "orders.csv",
      "o_orderkey,o_custkey,o_orderstatus,o_totalprice,o_orderdate,o_orderpriority,o_clerk,o_shippriority,o_comment",
      orders.size(), [&](fmt::ostream& file, uint64_t row) {
        const Order& order = orders[row];
        // Every third customer has no orders.
        int64_t customer = 0;
        while (customer % 3 == 0) customer = dice.between(1, sizes.customers);
        const char* status = order.open_lines == 0 ? "F" : order.open_lines == order.lines ? "O" : "P";
        put_row(file, {std::to_string(order.key), std::to_string(customer), status, money(order.cents), date(order.day),
                       dice.pick(priorities), fmt::format("Clerk#{:09}", dice.between(1, sizes.clerks)), "0",
                       dice.comment(19, 78)});
      });
}

}  // namespace

void write_tpch(double scale) {
  const auto rows = [&](double count) { return static_cast<int64_t>(scaled(count, scale)); };
  const Sizes sizes{rows(10'000), rows(200'000), rows(150'000), rows(1'000)};
  write_places();
  write_suppliers(sizes);
  write_parts(sizes);
  write_customers(sizes);
  write_orders(sizes);
}

}  // namespace tenon::bench
