-- The time of a whole process, or for a peer from loading its library.

-- first_row:
SELECT * FROM accounts LIMIT 1;

-- dense:
SELECT count(*), sum(p.amount), max(p.reference), max(a.holder), max(a.address), sum(a.balance) FROM payments p JOIN
  accounts a ON a.account_id = p.account_id;
