-- Each reads 2.3 GB or more.

-- join:
SELECT count(*) AS payments, sum(p.amount) AS paid, sum(a.balance) AS balances, max(p.payment_id) AS last_payment,
       min(a.holder) AS holder, max(a.address) AS address, min(a.note) AS note, max(p.reference) AS reference
FROM payments p
JOIN accounts a ON a.account_id = p.account_id;

-- group:
SELECT count(*) AS accounts, sum(entries * total) AS weighted, min(memo) AS memo
FROM (SELECT count(*) AS entries, sum(amount) AS total, max(memo) AS memo FROM ledger GROUP BY account_id) g;

-- sort:
SELECT count(*) AS entries, sum(entry_id + account_id + payment_id + refund_id + amount) AS total, min(memo) AS memo
FROM (SELECT * FROM ledger ORDER BY memo OFFSET {ten_million}) s;

-- rank:
SELECT count(*) AS entries, sum(place * amount) AS total, min(memo) AS memo
FROM (SELECT *, rank() OVER (PARTITION BY account_id ORDER BY amount DESC) AS place FROM ledger) r
WHERE place <= 2;

-- window:
SELECT sum(running) AS total, count(previous) AS later_entries, max(previous) AS memo
FROM (
  SELECT sum(amount) OVER w AS running, lag(memo) OVER w AS previous
  FROM ledger WINDOW w AS (PARTITION BY account_id ORDER BY entry_id)
) r;

-- skew:
SELECT count(*) AS payments, sum(p.amount) AS paid, sum(a.balance) AS balances, max(p.payment_id) AS last_payment,
       min(a.holder) AS holder, max(a.address) AS address, min(a.note) AS note, max(p.reference) AS reference
FROM payments p
JOIN accounts a ON CASE WHEN a.balance % 2 = 0 THEN 0 ELSE a.account_id END = CASE WHEN p.payment_id <= 3 THEN 0 ELSE
  p.account_id END;

-- five:
SELECT count(*) AS entries, sum(l.amount + p.amount - r.amount) AS net, max(a.holder) AS payer, min(b.holder) AS payee
FROM ledger l
JOIN payments p ON p.payment_id = l.payment_id
JOIN payments r ON r.payment_id = l.refund_id
JOIN accounts a ON a.account_id = p.account_id
JOIN accounts b ON b.account_id = l.account_id;
