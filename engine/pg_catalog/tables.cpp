#include "engine/pg_catalog/tables.h"

#include "engine/pg_catalog/rows.h"

namespace tenon::engine {
namespace {

constexpr CatalogTable kCatalogTables[] = {
    {"pg_namespace", 2615, "oid:oid nspname nspowner:oid=6171 nspacl:text[]", pg_rows::namespaces},
    {"pg_class", 1259,
     "oid:oid relname relnamespace:oid reltype:oid=0 reloftype:oid=0 relowner:oid relam:oid relfilenode:oid=0 "
     "reltablespace:oid=0 relpages:int4=0 reltuples:float4 relallvisible:int4=0 reltoastrelid:oid=0 "
     "relhasindex:bool "
     "relisshared:bool=f relpersistence relkind relchecks:int2 relhasrules:bool=f relhastriggers:bool "
     "relhassubclass:bool=f "
     "relrowsecurity:bool=f relforcerowsecurity:bool=f relispopulated:bool relreplident=d relispartition:bool=f "
     "relacl:text[] reloptions:text[]=? relpartbound=?",
     pg_rows::classes},
    {"pg_attribute", 1249,
     "attrelid:oid attname atttypid:oid attstattarget:int4=-1 attlen:int2 attnum:int2 attndims:int4 atttypmod:int4 "
     "attstorage=p attcompression= attnotnull:bool atthasdef:bool atthasmissing:bool=f attidentity attgenerated "
     "attisdropped:bool=f attislocal:bool=t attinhcount:int4=0 attcollation:oid attacl:text[]=? attoptions:text[]=? "
     "attfdwoptions:text[]=?",
     nullptr},
    {"pg_attrdef", 2604, "oid:oid adrelid:oid adnum:int2 adbin", pg_rows::attribute_defaults},
    {"pg_index", 2610,
     "indexrelid:oid indrelid:oid indnatts:int2 indnkeyatts:int2 indisunique:bool indnullsnotdistinct:bool=f "
     "indisprimary:bool indisexclusion:bool=f indimmediate:bool=t indisclustered:bool=f indisvalid:bool=t "
     "indisready:bool=t indislive:bool=t indisreplident:bool=f indkey:int2vector indoption:int2vector indexprs=? "
     "indpred=?",
     pg_rows::indexes},
    {"pg_constraint", 2606,
     "oid:oid conname connamespace:oid contype condeferrable:bool=f condeferred:bool=f convalidated:bool=t "
     "conrelid:oid "
     "contypid:oid=0 conindid:oid conparentid:oid=0 confrelid:oid confupdtype confdeltype confmatchtype "
     "conislocal:bool=t "
     "coninhcount:int4=0 connoinherit:bool=t conkey:int2[] confkey:int2[] conbin",
     pg_rows::constraints},
    {"pg_tables", 12'018,
     "schemaname tablename tableowner tablespace=? hasindexes:bool hasrules:bool=f hastriggers:bool=f "
     "rowsecurity:bool=f",
     pg_rows::tables},
    {"pg_views", 12'028, "schemaname viewname viewowner definition", pg_rows::views},
    {"pg_foreign_data_wrapper", 2328,
     "oid:oid fdwname fdwowner:oid=6171 fdwhandler:regproc=- fdwvalidator:regproc=- fdwacl:text[]=? "
     "fdwoptions:text[]=?",
     pg_rows::wrappers},
    {"pg_foreign_server", 1417,
     "oid:oid srvname srvowner:oid=6171 srvfdw:oid srvtype=? srvversion=? srvacl:text[]=? srvoptions:text[]",
     pg_rows::servers},
    {"pg_foreign_table", 3118, "ftrelid:oid ftserver:oid ftoptions:text[]", pg_rows::foreign_tables},

    {"pg_type", 1247,
     "oid:oid typname typnamespace:oid typowner:oid=6171 typlen:int2 typbyval:bool typtype typcategory "
     "typisdefined:bool=t typdelim=, typrelid:oid=0 typelem:oid typarray:oid typinput:regproc typreceive:regproc "
     "typnotnull:bool=f typbasetype:oid=0 typtypmod:int4=-1 typndims:int4=0 typcollation:oid typdefault=? "
     "typacl:text[]=?",
     pg_rows::types},
    {"pg_proc", 1255,
     "oid:oid proname pronamespace:oid=11 proowner:oid=6171 prokind=f proretset:bool=f pronargs:int2=0 "
     "prorettype:oid=0 "
     "proargtypes:oidvector= proallargtypes:oid[]=? proargmodes:text[]=? proargnames:text[]=? proacl:text[]=?",
     pg_rows::procedures},
    {"pg_am", 2601, "oid:oid=403 amname=btree amhandler:regproc=- amtype=i", pg_rows::one_row},
    {"pg_collation", 3456,
     "oid:oid=100 collname=default collnamespace:oid=11 collowner:oid=6171 collprovider=d collisdeterministic:bool=t "
     "collencoding:int4=-1 collcollate=? collctype=? colliculocale=?",
     pg_rows::one_row},
    {"pg_database", 1262,
     "oid:oid=5 datname=tenon datdba:oid=6171 encoding:int4=6 datlocprovider=c datistemplate:bool=f "
     "datallowconn:bool=t "
     "datconnlimit:int4=-1 dattablespace:oid=1663 datcollate=C datctype=C.UTF-8 daticulocale=? datacl:text[]=?",
     pg_rows::one_row},
    {"pg_tablespace", 1213, "oid:oid=1663 spcname=pg_default spcowner:oid=6171 spcacl:text[]=? spcoptions:text[]=?",
     pg_rows::one_row},
    {"pg_roles", 12'000,
     "rolname rolsuper:bool rolinherit:bool=t rolcreaterole:bool=f rolcreatedb:bool=f rolcanlogin:bool "
     "rolreplication:bool=f "
     "rolconnlimit:int4=-1 rolpassword=******** rolvaliduntil:timestamptz=? rolbypassrls:bool=f rolconfig:text[]=? "
     "oid:oid",
     pg_rows::roles},
    {"pg_user", 12'014,
     "usename usesysid:oid usecreatedb:bool=f usesuper:bool userepl:bool=f usebypassrls:bool=f passwd=******** "
     "valuntil:timestamptz=? useconfig:text[]=?",
     pg_rows::users},
    {"pg_group", 12'010, "groname grosysid:oid grolist:oid[]", pg_rows::groups},
    {"pg_auth_members", 1261, "roleid:oid member:oid grantor:oid=6171 admin_option:bool=f", pg_rows::memberships},
    {"pg_settings", 12'104, "name setting unit=? short_desc context source boot_val reset_val", pg_rows::settings},
    {"pg_stat_activity", 12'222,
     "datid:oid=5 datname=tenon pid:int4 usename application_name client_addr backend_start:timestamptz "
     "query_start:timestamptz state query",
     pg_rows::activity},
    {"pg_get_keywords", 0, "word catcode", pg_rows::keywords},

    {"pg_default_acl", 826, "oid:oid defaclrole:oid defaclnamespace:oid defaclobjtype defaclacl:text[]", nullptr},
    {"pg_depend", 2608, "classid:oid objid:oid objsubid:int4 refclassid:oid refobjid:oid refobjsubid:int4 deptype",
     nullptr},
    {"pg_description", 2609, "objoid:oid classoid:oid objsubid:int4 description", nullptr},
    {"pg_enum", 3501, "oid:oid enumtypid:oid enumsortorder:float4 enumlabel", pg_rows::enum_labels},
    {"pg_extension", 3079, "oid:oid extname extowner:oid extnamespace:oid extrelocatable:bool extversion", nullptr},
    {"pg_inherits", 2611, "inhrelid:oid inhparent:oid inhseqno:int4 inhdetachpending:bool", nullptr},
    {"pg_matviews", 12'038,
     "schemaname matviewname matviewowner tablespace=? hasindexes:bool ispopulated:bool definition",
     pg_rows::materialized_views},
    {"pg_partitioned_table", 3350, "partrelid:oid partstrat partnatts:int2 partdefid:oid partattrs:int2vector",
     nullptr},
    {"pg_policy", 3256, "oid:oid polname polrelid:oid polcmd polpermissive:bool polroles:oid[] polqual polwithcheck",
     nullptr},
    {"pg_publication", 6104,
     "oid:oid pubname pubowner:oid puballtables:bool pubinsert:bool pubupdate:bool pubdelete:bool pubtruncate:bool "
     "pubviaroot:bool",
     nullptr},
    {"pg_publication_namespace", 6237, "oid:oid pnpubid:oid pnnspid:oid", nullptr},
    {"pg_publication_rel", 6106, "oid:oid prpubid:oid prrelid:oid prqual prattrs:int2vector", nullptr},
    {"pg_range", 3541, "rngtypid:oid rngsubtype:oid rngmultitypid:oid rngcollation:oid", nullptr},
    {"pg_rewrite", 2618, "oid:oid rulename ev_class:oid ev_type ev_enabled is_instead:bool", nullptr},
    {"pg_sequence", 2224,
     "seqrelid:oid seqtypid:oid seqstart:int8 seqincrement:int8 seqmax:int8 seqmin:int8 seqcache:int8=1 seqcycle:bool",
     pg_rows::sequences},
    {"pg_shdescription", 2396, "objoid:oid classoid:oid description", nullptr},
    {"pg_statistic_ext", 3381,
     "oid:oid stxrelid:oid stxname stxnamespace:oid stxowner:oid stxstattarget:int4 stxkeys:int2vector stxkind:text[]",
     nullptr},
    {"pg_trigger", 2620,
     "oid:oid tgrelid:oid tgparentid:oid tgname tgfoid:oid tgtype:int2 tgenabled tgisinternal:bool tgconstrrelid:oid "
     "tgconstraint:oid",
     nullptr},
};

}  // namespace

std::span<const CatalogTable> catalog_tables() { return kCatalogTables; }

const CatalogTable* find_catalog_table(std::string_view name) {
  const auto* found = std::ranges::find(kCatalogTables, name, &CatalogTable::name);
  return found != std::end(kCatalogTables) ? found : nullptr;
}

}  // namespace tenon::engine
