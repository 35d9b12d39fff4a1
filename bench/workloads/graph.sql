-- Paths among half a million members.

-- two_steps:
SELECT count(*) FROM follows a JOIN follows b ON b.follower = a.followed;

-- weighted_steps:
SELECT sum(a.weight), max(b.weight) FROM follows a JOIN follows b ON b.follower = a.followed WHERE a.weight > 50;

-- three_steps:
SELECT count(*) FROM members m, follows a, follows b, follows c
WHERE m.city = 'city-40' AND a.follower = m.id AND b.follower = a.followed AND c.follower = b.followed;

-- reach:
SELECT count(DISTINCT b.followed) FROM members m, follows a, follows b
WHERE m.city = 'city-3' AND a.follower = m.id AND b.follower = a.followed;

-- mutual:
SELECT count(*) FROM follows a JOIN follows b ON b.follower = a.followed AND b.followed = a.follower;

-- triangles:
SELECT count(*) FROM follows a, follows b, follows c
WHERE b.follower = a.followed AND c.follower = a.follower AND c.followed = b.followed AND a.weight > 90;

-- cities:
SELECT x.city, y.city, count(*) AS ties FROM follows f JOIN members x ON x.id = f.follower JOIN members y ON y.id =
  f.followed
GROUP BY x.city, y.city ORDER BY ties DESC, 1, 2 LIMIT 20;

-- unfollowed:
SELECT joined, count(*) FROM members m WHERE NOT EXISTS (SELECT 1 FROM follows f WHERE f.followed = m.id AND f.weight >
  70)
GROUP BY joined ORDER BY joined;

-- either_end:
SELECT count(*), sum(f.weight) FROM members m JOIN follows f ON f.follower = m.id OR f.followed = m.id WHERE m.city =
  'city-900';

-- depth:
WITH RECURSIVE tree (id, depth) AS (
  SELECT id, CAST(0 AS bigint) FROM members WHERE sponsor_id IS NULL
  UNION ALL SELECT m.id, t.depth + 1 FROM tree t JOIN members m ON m.sponsor_id = t.id)
SELECT count(*), max(depth) FROM tree;
