-- avg_double:
SELECT max(x) FROM (SELECT avg(measure) AS x FROM samples GROUP BY grp) g;
-- avg_numeric:
SELECT max(x) FROM (SELECT avg(price) AS x FROM samples GROUP BY grp) g;
-- avg_integer:
SELECT max(x) FROM (SELECT avg(whole) AS x FROM samples GROUP BY grp) g;
-- sum_double:
SELECT max(x) FROM (SELECT sum(measure) AS x FROM samples GROUP BY grp) g;
-- sum_numeric:
SELECT max(x) FROM (SELECT sum(price) AS x FROM samples GROUP BY grp) g;
-- sum_integer:
SELECT max(x) FROM (SELECT sum(whole) AS x FROM samples GROUP BY grp) g;
-- min_double:
SELECT max(x) FROM (SELECT min(measure) AS x FROM samples GROUP BY grp) g;
-- min_numeric:
SELECT max(x) FROM (SELECT min(price) AS x FROM samples GROUP BY grp) g;
-- min_integer:
SELECT max(x) FROM (SELECT min(whole) AS x FROM samples GROUP BY grp) g;
-- max_double:
SELECT max(x) FROM (SELECT max(measure) AS x FROM samples GROUP BY grp) g;
-- max_numeric:
SELECT max(x) FROM (SELECT max(price) AS x FROM samples GROUP BY grp) g;
-- max_integer:
SELECT max(x) FROM (SELECT max(whole) AS x FROM samples GROUP BY grp) g;
-- stddev_double:
SELECT max(x) FROM (SELECT stddev(measure) AS x FROM samples GROUP BY grp) g;
-- stddev_numeric:
SELECT max(x) FROM (SELECT stddev(price) AS x FROM samples GROUP BY grp) g;
-- stddev_integer:
SELECT max(x) FROM (SELECT stddev(whole) AS x FROM samples GROUP BY grp) g;
-- var_pop_double:
SELECT max(x) FROM (SELECT var_pop(measure) AS x FROM samples GROUP BY grp) g;
-- var_pop_numeric:
SELECT max(x) FROM (SELECT var_pop(price) AS x FROM samples GROUP BY grp) g;
-- var_pop_integer:
SELECT max(x) FROM (SELECT var_pop(whole) AS x FROM samples GROUP BY grp) g;
-- bit_and:
SELECT max(x) FROM (SELECT bit_and(whole) AS x FROM samples GROUP BY grp) g;
-- bit_or:
SELECT max(x) FROM (SELECT bit_or(whole) AS x FROM samples GROUP BY grp) g;
-- bit_xor:
SELECT max(x) FROM (SELECT bit_xor(whole) AS x FROM samples GROUP BY grp) g;
-- bool_and:
SELECT max(x) FROM (SELECT bool_and(flag)::int AS x FROM samples GROUP BY grp) g;
-- bool_or:
SELECT max(x) FROM (SELECT bool_or(flag)::int AS x FROM samples GROUP BY grp) g;
-- corr:
SELECT max(x) FROM (SELECT corr(measure, share) AS x FROM samples GROUP BY grp) g;
-- covar_pop:
SELECT max(x) FROM (SELECT covar_pop(measure, share) AS x FROM samples GROUP BY grp) g;
-- covar_samp:
SELECT max(x) FROM (SELECT covar_samp(measure, share) AS x FROM samples GROUP BY grp) g;
-- regr_avgx:
SELECT max(x) FROM (SELECT regr_avgx(measure, share) AS x FROM samples GROUP BY grp) g;
-- regr_count:
SELECT max(x) FROM (SELECT regr_count(measure, share) AS x FROM samples GROUP BY grp) g;
-- regr_intercept:
SELECT max(x) FROM (SELECT regr_intercept(measure, share) AS x FROM samples GROUP BY grp) g;
-- regr_r2:
SELECT max(x) FROM (SELECT regr_r2(measure, share) AS x FROM samples GROUP BY grp) g;
-- regr_slope:
SELECT max(x) FROM (SELECT regr_slope(measure, share) AS x FROM samples GROUP BY grp) g;
-- regr_sxx:
SELECT max(x) FROM (SELECT regr_sxx(measure, share) AS x FROM samples GROUP BY grp) g;
-- regr_sxy:
SELECT max(x) FROM (SELECT regr_sxy(measure, share) AS x FROM samples GROUP BY grp) g;
-- any_value:
SELECT max(x) FROM (SELECT any_value(grp + small * 0) AS x FROM samples GROUP BY grp) g;
-- max_text:
SELECT max(x) FROM (SELECT max(code) AS x FROM samples GROUP BY grp) g;
-- count:
SELECT max(x) FROM (SELECT count(words) AS x FROM samples GROUP BY grp) g;
-- count_distinct:
SELECT max(x) FROM (SELECT count(DISTINCT whole) AS x FROM samples GROUP BY grp) g;
-- several_distinct:
SELECT max(x) FROM (SELECT count(DISTINCT whole) + count(DISTINCT code) + sum(DISTINCT small) AS x FROM samples GROUP BY grp) g;
-- several_distinct_of_all:
SELECT count(DISTINCT whole), count(DISTINCT code), count(DISTINCT day), sum(price) FROM samples;
-- array_agg:
SELECT max(x) FROM (SELECT array_length(array_agg(whole), 1) AS x FROM samples GROUP BY grp) g;
-- array_agg_ordered:
SELECT max(x) FROM (SELECT (array_agg(whole ORDER BY id DESC))[1] AS x FROM samples GROUP BY grp) g;
-- string_agg:
SELECT max(x) FROM (SELECT length(string_agg(code, ',')) AS x FROM samples GROUP BY grp) g;
-- string_agg_ordered:
SELECT max(x) FROM (SELECT md5(string_agg(code, ',' ORDER BY id)) AS x FROM samples GROUP BY grp) g;
-- json_agg:
SELECT max(x) FROM (SELECT json_array_length(json_agg(code)) AS x FROM samples GROUP BY grp) g;
-- mode:
SELECT max(x) FROM (SELECT mode() WITHIN GROUP (ORDER BY least(small, 4)) AS x FROM samples GROUP BY grp) g;
-- percentile_cont:
SELECT max(x) FROM (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY measure) AS x FROM samples GROUP BY grp) g;
-- percentile_disc:
SELECT max(x) FROM (SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY whole) AS x FROM samples GROUP BY grp) g;
-- percentiles_of_all:
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY measure),
  percentile_disc(0.99) WITHIN GROUP (ORDER BY whole) FROM samples;
-- row_number:
SELECT max(x) FROM (SELECT row_number() OVER (PARTITION BY grp ORDER BY id) AS x FROM samples) w;
-- rank:
SELECT max(x) FROM (SELECT rank() OVER (PARTITION BY grp ORDER BY id) AS x FROM samples) w;
-- ntile:
SELECT max(x) FROM (SELECT ntile(7) OVER (PARTITION BY grp ORDER BY id) AS x FROM samples) w;
-- cume_dist:
SELECT max(x) FROM (SELECT cume_dist() OVER (PARTITION BY grp ORDER BY id) AS x FROM samples) w;
-- lag:
SELECT max(x) FROM (SELECT lag(whole) OVER (PARTITION BY grp ORDER BY id) AS x FROM samples) w;
-- first_value:
SELECT max(x) FROM (SELECT first_value(code) OVER (PARTITION BY grp ORDER BY id) AS x FROM samples) w;
-- running_sum:
SELECT max(x) FROM (SELECT sum(price) OVER (PARTITION BY grp ORDER BY id) AS x FROM samples) w;
-- moving_sum:
SELECT max(x) FROM (SELECT sum(whole) OVER (PARTITION BY grp ORDER BY id ROWS 99 PRECEDING) AS x FROM samples) w;
-- moving_sum_double:
SELECT max(x) FROM (SELECT sum(measure) OVER (PARTITION BY grp ORDER BY id ROWS 99 PRECEDING) AS x FROM samples) w;
-- moving_avg:
SELECT max(x) FROM (SELECT avg(price) OVER (PARTITION BY grp ORDER BY id ROWS 99 PRECEDING) AS x FROM samples) w;
-- moving_max:
SELECT max(x) FROM (SELECT max(whole) OVER (PARTITION BY grp ORDER BY id ROWS 99 PRECEDING) AS x FROM samples) w;
-- moving_sum_of_all:
SELECT max(x) FROM (SELECT sum(whole) OVER (ORDER BY id ROWS BETWEEN 50 PRECEDING AND 50 FOLLOWING) AS x FROM samples) w;
-- moving_sum_by_range:
SELECT max(x) FROM (SELECT sum(whole) OVER (PARTITION BY grp ORDER BY small RANGE 2 PRECEDING) AS x FROM samples) w;
-- top_wide_rows:
SELECT * FROM samples ORDER BY whole DESC, id LIMIT 10;
-- acos:
SELECT max(acos(share)) FROM samples;
-- asin:
SELECT max(asin(share)) FROM samples;
-- atan:
SELECT max(atan(share)) FROM samples;
-- atanh:
SELECT max(atanh(share)) FROM samples;
-- cos:
SELECT max(cos(share)) FROM samples;
-- cosh:
SELECT max(cosh(share)) FROM samples;
-- cot:
SELECT max(cot(share)) FROM samples;
-- sin:
SELECT max(sin(share)) FROM samples;
-- sinh:
SELECT max(sinh(share)) FROM samples;
-- tan:
SELECT max(tan(share)) FROM samples;
-- tanh:
SELECT max(tanh(share)) FROM samples;
-- exp:
SELECT max(exp(share)) FROM samples;
-- degrees:
SELECT max(degrees(share)) FROM samples;
-- radians:
SELECT max(radians(share)) FROM samples;
-- acosh:
SELECT max(acosh(measure)) FROM samples;
-- asinh:
SELECT max(asinh(measure)) FROM samples;
-- cbrt:
SELECT max(cbrt(measure)) FROM samples;
-- ceil:
SELECT max(ceil(measure)) FROM samples;
-- floor:
SELECT max(floor(measure)) FROM samples;
-- ln:
SELECT max(ln(measure)) FROM samples;
-- log10:
SELECT max(log10(measure)) FROM samples;
-- round:
SELECT max(round(measure)) FROM samples;
-- sign:
SELECT max(sign(measure)) FROM samples;
-- sqrt:
SELECT max(sqrt(measure)) FROM samples;
-- trunc:
SELECT max(trunc(measure)) FROM samples;
-- abs:
SELECT max(abs(measure)) FROM samples;
-- abs_numeric:
SELECT max(abs(price)) FROM samples;
-- ceil_numeric:
SELECT max(ceil(price)) FROM samples;
-- floor_numeric:
SELECT max(floor(price)) FROM samples;
-- round_numeric:
SELECT max(round(price)) FROM samples;
-- sign_numeric:
SELECT max(sign(price)) FROM samples;
-- trunc_numeric:
SELECT max(trunc(price)) FROM samples;
-- sqrt_numeric:
SELECT max(sqrt(price)) FROM samples;
-- ln_numeric:
SELECT max(ln(price)) FROM samples;
-- log10_numeric:
SELECT max(log10(price)) FROM samples;
-- exp_numeric:
SELECT max(exp(price * 0.0001)) FROM samples;
-- round_to_digits:
SELECT max(round(price, 1)) FROM samples;
-- atan2:
SELECT max(atan2(share, measure)) FROM samples;
-- power:
SELECT max(power(measure, share)) FROM samples;
-- power_numeric:
SELECT max(power(price, 2)) FROM samples;
-- power_numeric_fraction:
SELECT max(power(price, 1.5)) FROM samples;
-- gcd:
SELECT max(gcd(whole, grp)) FROM samples;
-- lcm:
SELECT max(lcm(whole, small)) FROM samples;
-- mod:
SELECT max(whole % small) FROM samples;
-- mod_numeric:
SELECT max(price % small) FROM samples;
-- factorial:
SELECT max(factorial(small)) FROM samples;
-- divide:
SELECT max(whole / small) FROM samples;
-- divide_numeric:
SELECT max(price / small) FROM samples;
-- multiply_numeric:
SELECT max(price * price + price) FROM samples;
-- bits:
SELECT max((whole << 1) & grp | small) FROM samples;
-- greatest:
SELECT max(greatest(whole, id, grp)) FROM samples;
-- nullif:
SELECT max(coalesce(nullif(small, 3), grp)) FROM samples;
-- case:
SELECT max(CASE WHEN small < 3 THEN whole WHEN small < 6 THEN grp ELSE id END) FROM samples;
-- in_list:
SELECT count(*) FROM samples WHERE grp IN (3, 17, 99, 250, 251, 600, 777, 901);
-- integer_to_text:
SELECT max(whole::text) FROM samples;
-- double_to_text:
SELECT max(length(measure::text)) FROM samples;
-- numeric_to_text:
SELECT max(price::text) FROM samples;
-- timestamp_to_text:
SELECT max(moment::text) FROM samples;
-- text_to_integer:
SELECT max(whole::text::int) FROM samples;
-- text_to_date:
SELECT max(day::text::date) FROM samples;
-- numeric_to_double:
SELECT max(price::double precision) FROM samples;
-- double_to_numeric:
SELECT max(measure::numeric(12,3)) FROM samples;
-- timestamp_to_date:
SELECT max(moment::date) FROM samples;
-- extract_year:
SELECT max(extract(year FROM moment)) FROM samples;
-- extract_month:
SELECT max(extract(month FROM moment)) FROM samples;
-- extract_day:
SELECT max(extract(day FROM moment)) FROM samples;
-- extract_hour:
SELECT max(extract(hour FROM moment)) FROM samples;
-- extract_dow:
SELECT max(extract(dow FROM moment)) FROM samples;
-- extract_week:
SELECT max(extract(week FROM moment)) FROM samples;
-- extract_epoch:
SELECT max(extract(epoch FROM moment)) FROM samples;
-- extract_of_date:
SELECT max(extract(year FROM day) + extract(quarter FROM day)) FROM samples;
-- date_part:
SELECT max(date_part('doy', day)) FROM samples;
-- date_trunc_hour:
SELECT max(date_trunc('hour', moment)) FROM samples;
-- date_trunc_week:
SELECT max(date_trunc('week', moment)) FROM samples;
-- date_trunc_month:
SELECT max(date_trunc('month', moment)) FROM samples;
-- date_bin:
SELECT max(date_bin('15 minutes', moment, timestamp '2001-01-01')) FROM samples;
-- age:
SELECT max(extract(year FROM age(moment, timestamp '1980-03-04'))) FROM samples;
-- add_interval:
SELECT max(moment + interval '1 month 2 days') FROM samples;
-- subtract_dates:
SELECT max(day - date '1999-01-01') FROM samples;
-- isfinite:
SELECT count(*) FROM samples WHERE isfinite(moment);
-- make_date:
SELECT max(make_date(2000 + small, small, small)) FROM samples;
-- make_time:
SELECT max(make_time(small, small, share)) FROM samples;
-- make_timestamp:
SELECT max(make_timestamp(2000 + small, small, small, small, small, share)) FROM samples;
-- timezone:
SELECT max(extract(epoch FROM timezone('Europe/Oslo', moment))) FROM samples;
-- to_timestamp:
SELECT max(extract(epoch FROM to_timestamp(whole))) FROM samples;
-- to_char:
SELECT max(to_char(moment, 'YYYY-MM-DD HH24:MI')) FROM samples;
-- to_date:
SELECT max(to_date(day::text, 'YYYY-MM-DD')) FROM samples;
-- ascii:
SELECT max(ascii(words)) FROM samples;
-- bit_length:
SELECT max(bit_length(words)) FROM samples;
-- length:
SELECT max(length(words)) FROM samples;
-- lower:
SELECT max(lower(words)) FROM samples;
-- upper:
SELECT max(upper(words)) FROM samples;
-- md5:
SELECT max(md5(words)) FROM samples;
-- reverse:
SELECT max(reverse(words)) FROM samples;
-- ltrim:
SELECT max(ltrim(words, 'aeiou')) FROM samples;
-- rtrim:
SELECT max(rtrim(words, 'aeiou')) FROM samples;
-- btrim:
SELECT max(trim(words)) FROM samples;
-- chr:
SELECT max(chr(whole % 26 + 97)) FROM samples;
-- concat:
SELECT max(concat(code, '-', small)) FROM samples;
-- concat_ws:
SELECT max(concat_ws(',', code, words)) FROM samples;
-- concatenate:
SELECT max(code || ' ' || words) FROM samples;
-- left:
SELECT max(left(words, 5)) FROM samples;
-- right:
SELECT max(right(words, 5)) FROM samples;
-- lpad:
SELECT max(lpad(code, 14, '*')) FROM samples;
-- rpad:
SELECT max(rpad(code, 14, '*')) FROM samples;
-- repeat:
SELECT max(repeat(code, 3)) FROM samples;
-- replace:
SELECT max(replace(words, 'an', 'AN')) FROM samples;
-- strpos:
SELECT max(strpos(words, 'an')) FROM samples;
-- split_part:
SELECT max(split_part(words, ' ', 3)) FROM samples;
-- substr:
SELECT max(substr(words, small, 8)) FROM samples;
-- starts_with:
SELECT count(*) FROM samples WHERE starts_with(words, 'Ka');
-- translate:
SELECT max(translate(words, 'abc', 'xyz')) FROM samples;
-- to_hex:
SELECT max(to_hex(whole)) FROM samples;
-- format:
SELECT max(format('%s: %s', code, small)) FROM samples;
-- sha256:
SELECT max(encode(sha256(code::bytea), 'hex')) FROM samples;
-- encode:
SELECT max(encode(code::bytea, 'base64')) FROM samples;
-- normalize:
SELECT max(normalize(words)) FROM samples;
-- unaccent:
SELECT max(unaccent(words)) FROM samples;
-- levenshtein:
SELECT max(levenshtein(code, 'abcdefgh')) FROM samples;
-- like:
SELECT count(*) FROM samples WHERE words LIKE '%an%el%';
-- ilike:
SELECT count(*) FROM samples WHERE words ILIKE '%KA%';
-- regexp_like:
SELECT count(*) FROM samples WHERE words ~ '[aeiou]n [a-m]+ ';
-- regexp_like_any_case:
SELECT count(*) FROM samples WHERE words ~* '^ka.*n$';
-- regexp_replace:
SELECT max(regexp_replace(words, '^(\w+) (\w+).*$', '\2, \1')) FROM samples;
-- regexp_replace_all:
SELECT max(regexp_replace(words, '[aeiou]+', '_', 'g')) FROM samples;
-- regexp_substr:
SELECT max(regexp_substr(words, ' [a-z]+')) FROM samples;
-- regexp_match:
SELECT max((regexp_match(words, ' ([a-z]+) '))[1]) FROM samples;
-- regexp_count:
SELECT max(regexp_count(words, 'a[a-z]')) FROM samples;
-- regexp_split:
SELECT max((regexp_split_to_array(words, ' +'))[2]) FROM samples;
-- string_to_array:
SELECT max((string_to_array(words, ' '))[2]) FROM samples;
-- array_to_string:
SELECT max(array_to_string(ARRAY[code, words], ',')) FROM samples;
-- array_append:
SELECT max((array_append(ARRAY[grp, id], whole))[3]) FROM samples;
-- array_cat:
SELECT max((array_cat(ARRAY[grp, id], ARRAY[whole]))[3]) FROM samples;
-- array_position:
SELECT max(array_position(ARRAY[grp, small, whole], 5)) FROM samples;
-- array_contains:
SELECT count(*) FROM samples WHERE ARRAY[grp, small, whole] @> ARRAY[5];
-- array_overlaps:
SELECT count(*) FROM samples WHERE ARRAY[grp, small] && ARRAY[5, 70];
-- unnest:
SELECT count(*), max(word) FROM (SELECT unnest(string_to_array(words, ' ')) AS word FROM samples) u;
-- json_field:
SELECT max(('{"a": ' || whole || ', "b": ["' || code || '"]}')::json ->> 'a') FROM samples;
-- jsonb_field:
SELECT max(('{"a": ' || whole || ', "b": ["' || code || '"]}')::jsonb -> 'b' ->> 0) FROM samples;
-- json_array_length:
SELECT max(json_array_length(('{"a": ' || whole || ', "b": ["' || code || '"]}')::json -> 'b')) FROM samples;
-- to_json:
SELECT max(to_json(words)::text) FROM samples;
-- json_build_object:
SELECT max(json_build_object('a', whole, 'b', code) ->> 'b') FROM samples;
