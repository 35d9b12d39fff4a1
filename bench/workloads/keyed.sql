-- Every column of both sides is used, so an engine must hold one side whole.

-- dense:
SELECT count(*), sum(p.amount), max(p.reference), max(a.holder), max(a.address), sum(a.balance) FROM payments p JOIN
  accounts a ON a.account_id = p.account_id;

-- sparse:
SELECT count(*), sum(p.amount), max(p.reference), max(a.holder), max(a.address), sum(a.balance) FROM payments p JOIN
  accounts a ON a.account_id = p.account_id;

-- text:
SELECT count(*), sum(p.amount), max(p.reference), max(a.holder), max(a.address), sum(a.balance) FROM payments p JOIN
  accounts a ON a.account_id = p.account_id;

-- pair:
SELECT count(*), sum(p.amount), max(p.reference), max(a.holder), max(a.address), sum(a.balance) FROM payments p JOIN
  accounts a ON a.account_id = p.account_id AND a.branch_id = p.branch_id;

-- zipf:
SELECT count(*), sum(p.amount), max(p.reference), max(a.holder), max(a.address), sum(a.balance) FROM zipf_payments p
  JOIN accounts a ON a.account_id = p.account_id;

-- full:
SELECT count(*), sum(p.amount), max(p.reference), max(a.holder), max(a.address), sum(a.balance) FROM payments p FULL
  JOIN accounts a ON a.account_id = p.account_id AND p.amount * 5 < a.balance;
