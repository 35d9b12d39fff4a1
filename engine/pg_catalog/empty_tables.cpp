// The tables of pg_catalog for the kinds of object that users cannot make in Tenon.
#include "engine/pg_catalog/tables.h"

namespace tenon::engine {

std::span<const CatalogTable> empty_catalog_tables() {
  static constexpr CatalogTable kTables[] = {
      {"pg_aggregate", 2600,
       "aggfnoid:regproc aggkind:char aggnumdirectargs:int2 aggtransfn:regproc aggfinalfn:regproc aggcombinefn:regproc"
       " aggserialfn:regproc aggdeserialfn:regproc aggmtransfn:regproc aggminvtransfn:regproc aggmfinalfn:regproc "
       "aggfinalextra:bool aggmfinalextra:bool aggfinalmodify:char aggmfinalmodify:char aggsortop:oid aggtranstype:oid"
       " aggtransspace:int4 aggmtranstype:oid aggmtransspace:int4 agginitval aggminitval"},
      {"pg_amop", 2602,
       "oid:oid amopfamily:oid amoplefttype:oid amoprighttype:oid amopstrategy:int2 amoppurpose:char amopopr:oid "
       "amopmethod:oid amopsortfamily:oid"},
      {"pg_amproc", 2603,
       "oid:oid amprocfamily:oid amproclefttype:oid amprocrighttype:oid amprocnum:int2 amproc:regproc"},
      {"pg_available_extensions", 12'081, "name default_version installed_version comment"},
      {"pg_cast", 2605, "oid:oid castsource:oid casttarget:oid castfunc:oid castcontext:char castmethod:char"},
      {"pg_conversion", 2607,
       "oid:oid conname connamespace:oid conowner:oid conforencoding:int4 contoencoding:int4 conproc:regproc "
       "condefault:bool"},
      {"pg_event_trigger", 3466, "oid:oid evtname evtevent evtowner:oid evtfoid:oid evtenabled:char evttags:text[]"},
      {"pg_inherits", 2611, "inhrelid:oid inhparent:oid inhseqno:int4 inhdetachpending:bool"},
      {"pg_init_privs", 3394, "objoid:oid classoid:oid objsubid:int4 privtype:char initprivs:text[]"},
      {"pg_largeobject_metadata", 2995, "oid:oid lomowner:oid lomacl:text[]"},
      {"pg_operator", 2617,
       "oid:oid oprname oprnamespace:oid oprowner:oid oprkind:char oprcanmerge:bool oprcanhash:bool oprleft:oid "
       "oprright:oid oprresult:oid oprcom:oid oprnegate:oid oprcode:regproc oprrest:regproc oprjoin:regproc"},
      {"pg_opfamily", 2753, "oid:oid opfmethod:oid opfname opfnamespace:oid opfowner:oid"},
      {"pg_partitioned_table", 3350,
       "partrelid:oid partstrat:char partnatts:int2 partdefid:oid partattrs:int2vector partclass:oidvector "
       "partcollation:oidvector partexprs"},
      {"pg_prepared_xacts", 12'090, "transaction:oid gid prepared:timestamptz owner database"},
      {"pg_publication", 6104,
       "oid:oid pubname pubowner:oid puballtables:bool pubinsert:bool pubupdate:bool pubdelete:bool pubtruncate:bool "
       "pubviaroot:bool"},
      {"pg_publication_namespace", 6237, "oid:oid pnpubid:oid pnnspid:oid"},
      {"pg_publication_rel", 6106, "oid:oid prpubid:oid prrelid:oid prqual prattrs:int2vector"},
      {"pg_range", 3541,
       "rngtypid:oid rngsubtype:oid rngmultitypid:oid rngcollation:oid rngsubopc:oid rngcanonical:regproc "
       "rngsubdiff:regproc"},
      {"pg_rules", 12'023, "schemaname tablename rulename definition"},
      {"pg_seclabels", 12'099, "objoid:oid classoid:oid objsubid:int4 objtype objnamespace:oid objname provider label"},
      {"pg_shseclabel", 3592, "objoid:oid classoid:oid provider label"},
      {"pg_statistic_ext", 3381,
       "oid:oid stxrelid:oid stxname stxnamespace:oid stxowner:oid stxstattarget:int4 stxkeys:int2vector "
       "stxkind:text[] stxexprs"},
      {"pg_stats", 12'053,
       "schemaname tablename attname inherited:bool null_frac:float4 avg_width:int4 n_distinct:float4 most_common_vals"
       " most_common_freqs:float4[] histogram_bounds correlation:float4 most_common_elems "
       "most_common_elem_freqs:float4[] elem_count_histogram:float4[]"},
      {"pg_subscription", 6100,
       "oid:oid subdbid:oid subskiplsn subname subowner:oid subenabled:bool subbinary:bool substream:bool "
       "subtwophasestate:char subdisableonerr:bool subconninfo subslotname subsynccommit subpublications:text[]"},
      {"pg_transform", 3576, "oid:oid trftype:oid trflang:oid trffromsql:regproc trftosql:regproc"},
      {"pg_trigger", 2620,
       "oid:oid tgrelid:oid tgparentid:oid tgname tgfoid:oid tgtype:int2 tgenabled:char tgisinternal:bool "
       "tgconstrrelid:oid tgconstrindid:oid tgconstraint:oid tgdeferrable:bool tginitdeferred:bool tgnargs:int2 "
       "tgattr:int2vector tgargs:bytea tgqual tgoldtable tgnewtable"},
      {"pg_ts_config", 3602, "oid:oid cfgname cfgnamespace:oid cfgowner:oid cfgparser:oid"},
      {"pg_ts_dict", 3600, "oid:oid dictname dictnamespace:oid dictowner:oid dicttemplate:oid dictinitoption"},
      {"pg_ts_parser", 3601,
       "oid:oid prsname prsnamespace:oid prsstart:regproc prstoken:regproc prsend:regproc prsheadline:regproc "
       "prslextype:regproc"},
      {"pg_ts_template", 3764, "oid:oid tmplname tmplnamespace:oid tmplinit:regproc tmpllexize:regproc"},
  };
  return kTables;
}

}  // namespace tenon::engine
