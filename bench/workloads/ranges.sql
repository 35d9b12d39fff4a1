-- A million events to 100,000 bands of time, and to the latest rate of each one's sensor.

-- band:
SELECT count(*) AS pairs, sum(e.amount * b.weight) AS total, max(e.event_id + b.band_id) AS highest
FROM events e
JOIN bands b ON e.t BETWEEN b.low AND b.high;

-- asof:
SELECT count(*) AS events, count(r.rate) AS rated, sum(e.amount * r.rate) AS total FROM events e
LEFT JOIN LATERAL (
  SELECT rate FROM rates x WHERE x.sensor_id = e.sensor_id AND x.t <= e.t ORDER BY x.t DESC LIMIT 1
) r ON true;
