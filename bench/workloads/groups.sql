-- Ten million groups, a sort of which half is skipped, and the first three of each group.

-- group:
SELECT count(*), max(account_id), sum(entries * total), min(memo)
FROM (SELECT account_id, count(*) AS entries, sum(amount) AS total, max(memo) AS memo FROM ledger GROUP BY 1) g;

-- sort:
SELECT count(*), max(account_id), sum(branch_id), sum(amount), max(memo) FROM (SELECT * FROM ledger ORDER BY branch_id,
  memo, amount OFFSET {ten_million}) s;

-- top3:
SELECT count(*), max(account_id), sum(branch_id), sum(amount), max(memo) FROM (SELECT *, row_number() OVER (PARTITION BY
  branch_id ORDER BY amount DESC) AS place FROM ledger) r WHERE place <= 3;
