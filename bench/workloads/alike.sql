-- 100,000 typed names are matched to a million. No peer has an index for this.

-- similarity:
SELECT count(*), count(DISTINCT t.id) FROM typed t JOIN register r ON similarity(t.name, r.name) >= 0.6;

-- levenshtein:
SELECT count(*), count(DISTINCT t.id) FROM typed t JOIN register r ON levenshtein(t.name, r.name) <= 2;
