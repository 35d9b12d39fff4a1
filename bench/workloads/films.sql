-- Joins of 5 to 17 tables. A name ends in their number.

-- keyword_studios_5:
SELECT min(f.title)
FROM films f, film_keywords fk, keywords k, film_companies fc, companies c
WHERE fk.film_id = f.id AND fk.keyword_id = k.id AND fc.film_id = f.id AND fc.company_id = c.id
  AND c.country = 'country-3' AND k.keyword LIKE '%-7';

-- top_rated_6:
SELECT min(fc.note), min(f.title), min(f.made)
FROM films f, film_companies fc, companies c, company_roles cr, film_scores fs, topics st
WHERE fc.film_id = f.id AND fc.company_id = c.id AND cr.id = fc.role_id AND fs.film_id = f.id AND fs.topic_id = st.id
  AND cr.kind = 'producer' AND st.topic = 'rating' AND fs.score > 97 AND fc.note LIKE '%(co-production)%';

-- keyword_genre_5:
SELECT min(f.title)
FROM films f, film_keywords fk, keywords k, film_facts ff, topics ft
WHERE fk.film_id = f.id AND fk.keyword_id = k.id AND ff.film_id = f.id AND ff.topic_id = ft.id
  AND k.keyword LIKE '%-12%' AND ft.topic = 'genre' AND ff.fact IN ('genre-0', 'genre-12') AND f.made > 2005;

-- keyword_cast_5:
SELECT min(k.keyword), min(p.name), min(f.title)
FROM films f, film_keywords fk, keywords k, credits cd, people p
WHERE fk.film_id = f.id AND fk.keyword_id = k.id AND cd.film_id = f.id AND cd.person_id = p.id
  AND k.keyword LIKE '%-24' AND p.name LIKE 'Na%' AND f.made > 2010;

-- cast_of_country_7:
SELECT min(p.name), max(p.name)
FROM films f, film_keywords fk, keywords k, film_companies fc, companies c, credits cd, people p
WHERE fk.film_id = f.id AND fk.keyword_id = k.id AND fc.film_id = f.id AND fc.company_id = c.id AND cd.film_id = f.id
  AND cd.person_id = p.id
  AND c.country = 'country-0' AND k.keyword LIKE '%-1' AND p.name LIKE 'R%';

-- voices_7:
SELECT min(ch.name), min(f.title)
FROM films f, film_companies fc, companies c, credits cd, people p, jobs j, characters ch
WHERE fc.film_id = f.id AND fc.company_id = c.id AND cd.film_id = f.id AND cd.person_id = p.id AND j.id = cd.job_id AND
  ch.id = cd.character_id
  AND cd.note = '(voice)' AND c.country = 'country-17' AND j.job = 'actor' AND f.made > 2015;

-- aliases_8:
SELECT min(a.name), min(f.title)
FROM films f, credits cd, people p, aliases a, film_keywords fk, keywords k, film_companies fc, companies c
WHERE cd.film_id = f.id AND cd.person_id = p.id AND a.person_id = p.id AND fk.film_id = f.id AND fk.keyword_id = k.id
  AND fc.film_id = f.id AND fc.company_id = c.id
  AND c.country = 'country-0' AND k.keyword LIKE '%-2' AND f.kind_id = 1;

-- sequels_9:
SELECT min(c.name), min(lk.link), min(f2.title)
FROM films f, film_links fl, link_kinds lk, films f2, film_keywords fk, keywords k, film_companies fc, companies c,
  company_roles cr
WHERE fl.film_id = f.id AND fl.kind_id = lk.id AND fl.other_id = f2.id AND fk.film_id = f.id AND fk.keyword_id = k.id
  AND fc.film_id = f.id AND fc.company_id = c.id AND cr.id = fc.role_id
  AND c.country <> 'country-0' AND c.name LIKE '%Film' AND cr.kind = 'producer' AND lk.link = 'follows' AND k.keyword
  LIKE '%-3%' AND f.made BETWEEN 1990 AND 2020;

-- releases_8:
SELECT min(ff.fact), min(fs.score), min(f.title)
FROM films f, film_companies fc, companies c, company_roles cr, film_facts ff, topics ft, film_scores fs, topics st
WHERE fc.film_id = f.id AND fc.company_id = c.id AND cr.id = fc.role_id AND ff.film_id = f.id AND ff.topic_id = ft.id
  AND fs.film_id = f.id AND fs.topic_id = st.id
  AND c.country = 'country-1' AND cr.kind = 'producer' AND st.topic = 'rating' AND ft.topic = 'release';

-- writers_8:
SELECT min(ff.fact), max(fs.score), min(f.title)
FROM films f, credits cd, people p, jobs j, film_facts ff, topics ft, film_scores fs, topics st
WHERE cd.film_id = f.id AND cd.person_id = p.id AND j.id = cd.job_id AND ff.film_id = f.id AND ff.topic_id = ft.id AND
  fs.film_id = f.id AND fs.topic_id = st.id
  AND j.job = 'writer' AND p.gender = 'm' AND ft.topic = 'genre' AND ff.fact IN ('genre-5', 'genre-9') AND st.topic =
  'votes';

-- credits_by_year_7:
SELECT f.made, count(*), count(DISTINCT c.id)
FROM films f, credits cd, people p, film_keywords fk, keywords k, film_companies fc, companies c
WHERE cd.film_id = f.id AND cd.person_id = p.id AND fk.film_id = f.id AND fk.keyword_id = k.id AND fc.film_id = f.id AND
  fc.company_id = c.id
  AND k.keyword LIKE '%-101' AND c.name LIKE '%Media' AND f.made > 2000
GROUP BY f.made ORDER BY f.made;

-- foreign_films_11:
SELECT min(c.name), min(fs.score), min(f.title)
FROM films f, film_keywords fk, keywords k, film_companies fc, companies c, company_roles cr, film_facts ff, topics ft,
  film_scores fs, topics st, film_kinds n
WHERE fk.film_id = f.id AND fk.keyword_id = k.id AND fc.film_id = f.id AND fc.company_id = c.id AND cr.id = fc.role_id
  AND ff.film_id = f.id AND ff.topic_id = ft.id AND fs.film_id = f.id AND fs.topic_id = st.id AND n.id = f.kind_id
  AND c.country <> 'country-0' AND ft.topic = 'country' AND ff.fact IN ('country-2', 'country-4', 'country-8') AND
  st.topic = 'rating' AND fs.score < 70 AND k.keyword LIKE '%-5_' AND n.kind IN ('feature', 'episode') AND f.made > 2008;

-- actresses_12:
SELECT min(ch.name), min(p.name), min(f.title)
FROM films f, credits cd, people p, jobs j, characters ch, aliases a, film_companies fc, companies c, film_facts ff,
  topics ft, film_keywords fk, keywords k
WHERE cd.film_id = f.id AND cd.person_id = p.id AND j.id = cd.job_id AND ch.id = cd.character_id AND a.person_id = p.id
  AND fc.film_id = f.id AND fc.company_id = c.id AND ff.film_id = f.id AND ff.topic_id = ft.id AND fk.film_id = f.id AND
  fk.keyword_id = k.id
  AND cd.note = '(voice)' AND c.country = 'country-0' AND ft.topic = 'release' AND ff.fact LIKE 'country-2:%' AND
  k.keyword LIKE '%-4_' AND p.gender = 'f' AND p.name LIKE '%an%' AND j.job = 'actress' AND f.made > 2010;

-- thrillers_12:
SELECT min(ff.fact), max(fs.score), min(p.name), min(f.title)
FROM films f, credits cd, people p, jobs j, film_keywords fk, keywords k, film_facts ff, topics ft, film_scores fs,
  topics st, film_companies fc, companies c
WHERE cd.film_id = f.id AND cd.person_id = p.id AND j.id = cd.job_id AND fk.film_id = f.id AND fk.keyword_id = k.id AND
  ff.film_id = f.id AND ff.topic_id = ft.id AND fs.film_id = f.id AND fs.topic_id = st.id AND fc.film_id = f.id AND
  fc.company_id = c.id
  AND j.job IN ('writer', 'director') AND c.name LIKE 'La%' AND ft.topic = 'genre' AND ff.fact IN ('genre-1', 'genre-2')
  AND st.topic = 'votes' AND k.keyword LIKE '%-2_';

-- linked_ratings_13:
SELECT min(c.name), min(c2.name), min(fs.score), min(fs2.score), min(f.title), min(f2.title)
FROM films f, film_links fl, link_kinds lk, films f2, film_companies fc, companies c, film_companies fc2, companies c2,
  film_scores fs, topics st, film_scores fs2, topics st2, film_kinds n
WHERE fl.film_id = f.id AND fl.kind_id = lk.id AND fl.other_id = f2.id AND fc.film_id = f.id AND fc.company_id = c.id
  AND fc2.film_id = f2.id AND fc2.company_id = c2.id AND fs.film_id = f.id AND fs.topic_id = st.id AND fs2.film_id =
  f2.id AND fs2.topic_id = st2.id AND n.id = f.kind_id
  AND c.country = 'country-0' AND st.topic = 'rating' AND st2.topic = 'rating' AND fs2.score < 30 AND n.kind = 'feature'
  AND lk.link IN ('follows', 'remakes') AND f2.made BETWEEN 2005 AND 2020;

-- everything_15:
SELECT min(ch.name), min(p.name), min(f.title)
FROM films f, credits cd, people p, jobs j, characters ch, aliases a, person_facts pf, topics pt, film_companies fc,
  companies c, film_facts ff, topics ft, film_keywords fk, keywords k, film_kinds n
WHERE cd.film_id = f.id AND cd.person_id = p.id AND j.id = cd.job_id AND ch.id = cd.character_id AND a.person_id = p.id
  AND pf.person_id = p.id AND pt.id = pf.topic_id AND fc.film_id = f.id AND fc.company_id = c.id AND ff.film_id = f.id
  AND ff.topic_id = ft.id AND fk.film_id = f.id AND fk.keyword_id = k.id AND n.id = f.kind_id
  AND cd.note = '(uncredited)' AND c.country = 'country-1' AND ft.topic = 'language' AND ff.fact = 'language-0' AND
  pt.topic = 'biography' AND k.keyword LIKE '%-1_' AND p.gender = 'f' AND j.job = 'actress' AND n.kind = 'feature' AND
  f.made BETWEEN 2000 AND 2020;

-- most_tables_16:
SELECT min(a.name), min(pf.fact), min(f.title)
FROM films f, credits cd, people p, jobs j, characters ch, aliases a, person_facts pf, topics pt, film_companies fc,
  companies c, company_roles cr, film_facts ff, topics ft, film_keywords fk, keywords k, film_kinds n
WHERE cd.film_id = f.id AND cd.person_id = p.id AND j.id = cd.job_id AND ch.id = cd.character_id AND a.person_id = p.id
  AND pf.person_id = p.id AND pt.id = pf.topic_id AND fc.film_id = f.id AND fc.company_id = c.id AND cr.id = fc.role_id
  AND ff.film_id = f.id AND ff.topic_id = ft.id AND fk.film_id = f.id AND fk.keyword_id = k.id AND n.id = f.kind_id
  AND ch.name LIKE 'Ta%' AND c.country = 'country-0' AND cr.kind = 'distributor' AND ft.topic = 'genre' AND pt.topic =
  'birthplace' AND k.keyword LIKE '%-9' AND j.job = 'actor' AND n.kind = 'feature';
