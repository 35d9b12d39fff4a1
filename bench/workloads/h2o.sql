-- The five joins of the H2O db-benchmark. Each column of the joined rows is summed, or its greatest is found.

-- h2o_1:
SELECT count(*), sum(x.id1), sum(x.id2), sum(x.id3), max(x.id4), max(x.id5), max(x.id6), sum(x.v1), max(y.id4),
  sum(y.v2) FROM x x JOIN small y ON y.id1 = x.id1;

-- h2o_2:
SELECT count(*), sum(x.id1), sum(x.id2), sum(x.id3), max(x.id4), max(x.id5), max(x.id6), sum(x.v1), sum(y.id1),
  max(y.id4), max(y.id5), sum(y.v2) FROM x x JOIN medium y ON y.id2 = x.id2;

-- h2o_3:
SELECT count(*), sum(x.id1), sum(x.id2), sum(x.id3), max(x.id4), max(x.id5), max(x.id6), sum(x.v1), sum(y.id1),
  max(y.id4), max(y.id5), sum(y.v2) FROM x x LEFT JOIN medium y ON y.id2 = x.id2;

-- h2o_4:
SELECT count(*), sum(x.id1), sum(x.id2), sum(x.id3), max(x.id4), max(x.id5), max(x.id6), sum(x.v1), sum(y.id1),
  sum(y.id2), max(y.id4), sum(y.v2) FROM x x JOIN medium y ON y.id5 = x.id5;

-- h2o_5:
SELECT count(*), sum(x.id1), sum(x.id2), sum(x.id3), max(x.id4), max(x.id5), max(x.id6), sum(x.v1), sum(y.id1),
  sum(y.id2), max(y.id4), max(y.id5), max(y.id6), sum(y.v2) FROM x x JOIN big y ON y.id3 = x.id3;
