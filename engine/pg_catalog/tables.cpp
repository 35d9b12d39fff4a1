#include "engine/pg_catalog/tables.h"

#include "engine/activity_views.h"
#include "engine/pg_catalog/rows.h"

namespace tenon::engine {
namespace {

constexpr CatalogTable::Age kFresh = CatalogTable::Age::kFresh;

constexpr std::string_view kTableStatistics =
    "relid:oid schemaname relname seq_scan:int8=? seq_tup_read:int8=? idx_scan:int8=? idx_tup_fetch:int8=? "
    "n_tup_ins:int8=? n_tup_upd:int8=? n_tup_del:int8=? n_tup_hot_upd:int8=? n_live_tup:int8 n_dead_tup:int8=? "
    "n_mod_since_analyze:int8=? n_ins_since_vacuum:int8=? last_vacuum:timestamptz=? last_autovacuum:timestamptz=? "
    "last_analyze:timestamptz=? last_autoanalyze:timestamptz=? vacuum_count:int8=? autovacuum_count:int8=? "
    "analyze_count:int8=? autoanalyze_count:int8=?";

constexpr CatalogTable kCatalogTables[] = {
    {"pg_namespace", 2615, "oid:oid nspname nspowner:oid nspacl:text[]", pg_rows::namespaces},
    {"pg_class", 1259,
     "oid:oid relname relnamespace:oid reltype:oid reloftype:oid=0 relowner:oid relam:oid relfilenode:oid=0 "
     "reltablespace:oid=0 relpages:int4=0 reltuples:float4 relallvisible:int4=0 reltoastrelid:oid=0 relhasindex:bool"
     " relisshared:bool=f relpersistence:char relkind:char relnatts:int2 relchecks:int2 relhasrules:bool "
     "relhastriggers:bool relhassubclass:bool=f relrowsecurity:bool relforcerowsecurity:bool relispopulated:bool "
     "relreplident:char relispartition:bool=f relrewrite:oid=0 relfrozenxid:oid=0 relminmxid:oid=0 relacl:text[] "
     "reloptions:text[] relpartbound=?",
     pg_rows::classes},
    {"pg_attribute", 1249,
     "attrelid:oid attname atttypid:oid attstattarget:int4=-1 attlen:int2 attnum:int2 attndims:int4 "
     "attcacheoff:int4=-1 atttypmod:int4 attbyval:bool attalign:char attstorage:char attcompression:char= "
     "attnotnull:bool atthasdef:bool atthasmissing:bool=f attidentity:char attgenerated:char attisdropped:bool=f "
     "attislocal:bool=t attinhcount:int4=0 attcollation:oid attacl:text[] attoptions:text[]=? attfdwoptions:text[]=?"
     " attmissingval=?",
     nullptr, kFresh, pg_rows::attributes},
    {"pg_attrdef", 2604, "oid:oid adrelid:oid adnum:int2 adbin", pg_rows::attribute_defaults},
    {"pg_index", 2610,
     "indexrelid:oid indrelid:oid indnatts:int2 indnkeyatts:int2 indisunique:bool indnullsnotdistinct:bool=f "
     "indisprimary:bool indisexclusion:bool=f indimmediate:bool=t indisclustered:bool=f indisvalid:bool=t "
     "indcheckxmin:bool=f indisready:bool=t indislive:bool=t indisreplident:bool=f indkey:int2vector "
     "indcollation:oidvector indclass:oidvector indoption:int2vector indexprs indpred",
     pg_rows::indexes, kFresh},
    {"pg_constraint", 2606,
     "oid:oid conname connamespace:oid contype:char condeferrable:bool=f condeferred:bool=f convalidated:bool=t "
     "conrelid:oid contypid:oid=0 conindid:oid conparentid:oid=0 confrelid:oid confupdtype:char confdeltype:char "
     "confmatchtype:char conislocal:bool=t coninhcount:int4=0 connoinherit:bool conkey:int2[] confkey:int2[] "
     "conpfeqop:oid[]=? conppeqop:oid[]=? conffeqop:oid[]=? confdelsetcols:int2[]=? conexclop:oid[]=? conbin",
     pg_rows::constraints, kFresh},
    {"pg_sequence", 2224,
     "seqrelid:oid seqtypid:oid seqstart:int8 seqincrement:int8 seqmax:int8 seqmin:int8 seqcache:int8=1 "
     "seqcycle:bool",
     pg_rows::sequences},
    {"pg_rewrite", 2618,
     "oid:oid rulename=_RETURN ev_class:oid ev_type:char=1 ev_enabled:char=O is_instead:bool=t ev_qual=<> "
     "ev_action=?",
     pg_rows::view_rules},
    {"pg_depend", 2608, "classid:oid objid:oid objsubid:int4 refclassid:oid refobjid:oid refobjsubid:int4 deptype:char",
     pg_rows::dependencies},
    {"pg_description", 2609, "objoid:oid classoid:oid objsubid:int4 description", pg_rows::descriptions, kFresh,
     pg_rows::column_descriptions},
    {"pg_shdescription", 2396, "objoid:oid classoid:oid description", pg_rows::shared_descriptions},

    {"pg_tables", 12'033,
     "schemaname tablename tableowner tablespace=? hasindexes:bool hasrules:bool=f hastriggers:bool=f "
     "rowsecurity:bool",
     pg_rows::tables},
    {"pg_views", 12'028, "schemaname viewname viewowner definition", pg_rows::views},
    {"pg_matviews", 12'038,
     "schemaname matviewname matviewowner tablespace=? hasindexes:bool ispopulated:bool definition",
     pg_rows::materialized_views},
    {"pg_indexes", 12'043, "schemaname tablename indexname tablespace=? indexdef", pg_rows::named_indexes, kFresh},
    {"pg_sequences", 12'048,
     "schemaname sequencename sequenceowner data_type:regtype start_value:int8 min_value:int8 max_value:int8 "
     "increment_by:int8 cycle:bool cache_size:int8=1 last_value:int8",
     pg_rows::named_sequences, kFresh},
    {"pg_stat_user_tables", 12'161, kTableStatistics, pg_rows::table_statistics},
    {"pg_stat_all_tables", 12'142, kTableStatistics, pg_rows::table_statistics},
    {"pg_stat_user_indexes", 12'192,
     "relid:oid indexrelid:oid schemaname relname indexrelname idx_scan:int8=? idx_tup_read:int8=? "
     "idx_tup_fetch:int8=?",
     pg_rows::index_statistics, kFresh},

    {"pg_extension", kPgExtensionOid,
     "oid:oid=10001 extname=tenon extowner:oid=6171 extnamespace:oid=11 extrelocatable:bool=f extversion=" TENON_VERSION
     " extconfig:oid[]=? extcondition:text[]=?",
     pg_rows::one_row},
    {"pg_foreign_data_wrapper", 2328,
     "oid:oid fdwname fdwowner:oid=6171 fdwhandler:oid=0 fdwvalidator:oid=0 fdwacl:text[]=? fdwoptions:text[]=?",
     pg_rows::wrappers},
    {"pg_foreign_server", 1417,
     "oid:oid srvname srvowner:oid=6171 srvfdw:oid srvtype=? srvversion=? srvacl:text[]=? srvoptions:text[]",
     pg_rows::servers},
    {"pg_foreign_table", 3118, "ftrelid:oid ftserver:oid ftoptions:text[]", pg_rows::foreign_tables},
    {"pg_user_mappings", 12'327, "umid:oid srvid:oid srvname umuser:oid usename umoptions:text[]",
     pg_rows::named_user_mappings},
    {"pg_user_mapping", 1418, "oid:oid umuser:oid umserver:oid umoptions:text[]", pg_rows::user_mappings},

    {"pg_type", 1247,
     "oid:oid typname typnamespace:oid typowner:oid=6171 typlen:int2 typbyval:bool typtype:char typcategory:char "
     "typispreferred:bool=f typisdefined:bool=t typdelim:char=, typrelid:oid typsubscript:regproc=- typelem:oid "
     "typarray:oid typinput:regproc typoutput:regproc typreceive:regproc typsend:regproc typmodin:regproc=- "
     "typmodout:regproc=- typanalyze:regproc=- typalign:char typstorage:char typnotnull:bool=f typbasetype:oid=0 "
     "typtypmod:int4=-1 typndims:int4=0 typcollation:oid typdefaultbin=? typdefault=? typacl:text[]=?",
     pg_rows::types},
    {"pg_enum", 3501, "oid:oid enumtypid:oid enumsortorder:float4 enumlabel", pg_rows::enum_labels},
    {"pg_collation", 3456,
     "oid:oid collname collnamespace:oid collowner:oid=6171 collprovider:char collisdeterministic:bool "
     "collencoding:int4=-1 collcollate=? collctype=? colliculocale collversion=?",
     pg_rows::collations},
    {"pg_proc", 1255,
     "oid:oid proname pronamespace:oid=11 proowner:oid=6171 prolang:oid=12 procost:float4=1 prorows:float4=0 "
     "provariadic:oid=0 prosupport:regproc=- prokind:char=f prosecdef:bool=f proleakproof:bool=f proisstrict:bool=t "
     "proretset:bool=f provolatile:char=i proparallel:char=s pronargs:int2=0 pronargdefaults:int2=0 prorettype:oid=0"
     " proargtypes:oidvector= proallargtypes:oid[]=? proargmodes:text[]=? proargnames:text[]=? proargdefaults=? "
     "protrftypes:oid[]=? prosrc= probin=? prosqlbody=? proconfig:text[]=? proacl:text[]=?",
     pg_rows::procedures},
    {"pg_language", 2612,
     "oid:oid=12 lanname=internal lanowner:oid=6171 lanispl:bool=f lanpltrusted:bool=f lanplcallfoid:oid=0 "
     "laninline:oid=0 lanvalidator:oid=0 lanacl:text[]=?",
     pg_rows::one_row},
    {"pg_am", 2601, "oid:oid amname amhandler:regproc=- amtype:char", pg_rows::access_methods},
    {"pg_opclass", 2616,
     "oid:oid=10000 opcmethod:oid=403 opcname=default_ops opcnamespace:oid=11 opcowner:oid=6171 opcfamily:oid=0 "
     "opcintype:oid=0 opcdefault:bool=t opckeytype:oid=0",
     pg_rows::one_row},

    {"pg_roles", 12'000,
     "rolname rolsuper:bool rolinherit:bool rolcreaterole:bool=f rolcreatedb:bool=f rolcanlogin:bool "
     "rolreplication:bool=f rolconnlimit:int4 rolpassword=******** rolvaliduntil:timestamptz=? rolbypassrls:bool "
     "rolconfig:text[] oid:oid",
     pg_rows::roles},
    {"pg_user", 12'014,
     "usename usesysid:oid usecreatedb:bool=f usesuper:bool userepl:bool=f usebypassrls:bool passwd=******** "
     "valuntil:timestamptz=? useconfig:text[]",
     pg_rows::users},
    {"pg_group", 12'010, "groname grosysid:oid grolist:oid[]", pg_rows::groups},
    {"pg_auth_members", 1261, "roleid:oid member:oid grantor:oid=6171 admin_option:bool=f", pg_rows::memberships},
    {"pg_db_role_setting", 2964, "setdatabase:oid=0 setrole:oid setconfig:text[]", pg_rows::role_settings},
    {"pg_default_acl", 826, "oid:oid defaclrole:oid defaclnamespace:oid defaclobjtype:char defaclacl:text[]",
     pg_rows::default_grants},
    {"pg_policy", 3256,
     "oid:oid polname polrelid:oid polcmd:char polpermissive:bool polroles:oid[] polqual polwithcheck",
     pg_rows::policies},
    {"pg_policies", 12'018, "schemaname tablename policyname permissive roles:text[] cmd qual with_check",
     pg_rows::named_policies},

    {"pg_database", 1262,
     "oid:oid=5 datname=tenon datdba:oid=6171 encoding:int4=6 datlocprovider:char=c datistemplate:bool=f "
     "datallowconn:bool=t datconnlimit:int4=-1 datfrozenxid:oid=0 datminmxid:oid=0 dattablespace:oid=1663 "
     "datcollate=C datctype=C.UTF-8 daticulocale=? datcollversion=? datacl:text[]=?",
     pg_rows::one_row},
    {"pg_tablespace", 1213, "oid:oid=1663 spcname=pg_default spcowner:oid=6171 spcacl:text[]=? spcoptions:text[]=?",
     pg_rows::one_row},
    {"pg_settings", 12'104,
     "name setting unit=? category=Tenon short_desc extra_desc=? context vartype source min_val=? max_val=? "
     "enumvals:text[]=? boot_val reset_val sourcefile=? sourceline:int4=? pending_restart:bool=f",
     pg_rows::settings, kFresh},
    {"pg_stat_activity", 12'222,
     "datid:oid=5 datname=tenon pid:int4 leader_pid:int4=? usesysid:oid=? usename application_name client_addr "
     "client_hostname=? client_port:int4=? backend_start:timestamptz xact_start:timestamptz=? "
     "query_start:timestamptz state_change:timestamptz=? wait_event_type=? wait_event=? state backend_xid:oid=? "
     "backend_xmin:oid=? query_id:int8=? query backend_type",
     pg_rows::activity, kFresh},
    {"pg_cursors", 12'077,
     "name statement is_holdable:bool is_binary:bool=f is_scrollable:bool creation_time:timestamptz", pg_rows::cursors,
     kFresh},
    {"pg_get_keywords", 0, "word catcode:char", pg_rows::keywords},
};

}  // namespace

std::span<const CatalogTable> catalog_tables(std::string_view schema) {
  [[clang::no_destroy]] static const std::vector<CatalogTable> kAll = [] {
    std::vector<CatalogTable> all(std::begin(kCatalogTables), std::end(kCatalogTables));
    std::ranges::copy(empty_catalog_tables(), std::back_inserter(all));
    return all;
  }();
  if (schema == kPgCatalog) return kAll;
  return schema == kInformationSchema ? information_schema_views() : own_listing_views();
}

const CatalogTable* find_catalog_table(const catalog::RelationName& name) {
  const std::span<const CatalogTable> tables = catalog_tables(name.schema);
  const auto found = std::ranges::find(tables, name.name, &CatalogTable::name);
  return found != tables.end() ? &*found : nullptr;
}

}  // namespace tenon::engine
