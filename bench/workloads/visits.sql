-- Ten million visits to web pages.

-- count:
SELECT count(*) FROM visits;

-- days:
SELECT min(day), max(day) FROM visits;

-- adverts:
SELECT count(*) FROM visits WHERE advert <> 0;

-- totals:
SELECT sum(advert), count(*), avg(width) FROM visits;

-- users:
SELECT count(DISTINCT user_id) FROM visits;

-- searches:
SELECT count(DISTINCT search) FROM visits;

-- by_advert:
SELECT advert, count(*) AS n FROM visits WHERE advert <> 0 GROUP BY advert ORDER BY n DESC, advert LIMIT 10;

-- region_users:
SELECT region, count(DISTINCT user_id) AS n FROM visits GROUP BY region ORDER BY n DESC, region LIMIT 10;

-- region_report:
SELECT region, count(*) AS n, sum(advert), avg(width), count(DISTINCT user_id) FROM visits GROUP BY region ORDER BY n
  DESC, region LIMIT 10;

-- several_distinct:
SELECT count(DISTINCT user_id), count(DISTINCT site), count(DISTINCT phone), count(DISTINCT region) FROM visits;

-- phones:
SELECT phone, count(DISTINCT user_id) AS n FROM visits WHERE phone IS NOT NULL GROUP BY phone ORDER BY n DESC, phone
  LIMIT 10;

-- top_searches:
SELECT search, count(*) AS n FROM visits WHERE search IS NOT NULL GROUP BY search ORDER BY n DESC, search LIMIT 10;

-- top_users:
SELECT user_id, count(*) AS n FROM visits GROUP BY user_id ORDER BY n DESC, user_id LIMIT 10;

-- user_searches:
SELECT user_id, search, count(*) AS n FROM visits GROUP BY user_id, search ORDER BY n DESC, user_id, search LIMIT 10;

-- user_minutes:
SELECT user_id, extract(minute FROM seen) AS m, count(*) AS n FROM visits GROUP BY user_id, m ORDER BY n DESC, user_id,
  m LIMIT 10;

-- one_visit:
SELECT url, title FROM visits WHERE visit_id = 679542757229;

-- like:
SELECT count(*) FROM visits WHERE url LIKE '%nana%';

-- like_report:
SELECT search, count(*) AS n, min(url), min(title) FROM visits WHERE title LIKE '%lana%' AND url NOT LIKE
  '%.example/na%' AND search IS NOT NULL GROUP BY search ORDER BY n DESC, search LIMIT 10;

-- wide_earliest:
SELECT * FROM visits WHERE url LIKE '%tara%' ORDER BY seen, visit_id LIMIT 10;

-- wide_slowest:
SELECT * FROM visits ORDER BY load_ms DESC, visit_id LIMIT 10;

-- first_searches:
SELECT search FROM visits WHERE search IS NOT NULL ORDER BY search LIMIT 10;

-- url_lengths:
SELECT site, avg(length(url)) AS l, count(*) FROM visits GROUP BY site HAVING count(*) > 10000 ORDER BY l DESC, site
  LIMIT 25;

-- hosts:
SELECT regexp_replace(referrer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host, count(*) AS n FROM visits WHERE
  referrer IS NOT NULL GROUP BY host ORDER BY n DESC, host LIMIT 25;

-- top_urls:
SELECT url, count(*) AS n FROM visits GROUP BY url ORDER BY n DESC, url LIMIT 10;

-- visit_addresses:
SELECT visit_id, address, count(*) AS n, sum(is_refresh), avg(width) FROM visits GROUP BY visit_id, address ORDER BY n
  DESC, visit_id, address LIMIT 10;

-- site_titles:
SELECT title, count(*) AS n FROM visits WHERE site = 0 AND day BETWEEN DATE '2025-06-08' AND DATE '2025-06-14' AND
  is_refresh = 0 GROUP BY title ORDER BY n DESC, title LIMIT 10;

-- minutes:
SELECT date_trunc('minute', seen) AS m, count(*) FROM visits WHERE day = DATE '2025-06-15' GROUP BY m ORDER BY m LIMIT
  10;

-- percentiles:
SELECT day, percentile_cont(0.5) WITHIN GROUP (ORDER BY load_ms), percentile_cont(0.95) WITHIN GROUP (ORDER BY load_ms)
  FROM visits GROUP BY day ORDER BY day;

-- moving_sum:
SELECT max(s) FROM (SELECT sum(load_ms) OVER (PARTITION BY site ORDER BY seen, visit_id ROWS 100 PRECEDING) AS s FROM
  visits) v;
