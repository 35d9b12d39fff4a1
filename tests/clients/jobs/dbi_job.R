# R's DBI with RPostgreSQL: listing, reading in pieces, and writing a data frame.
library(DBI)
url <- commandArgs(trailingOnly = TRUE)[1]
connection <- dbConnect(RPostgreSQL::PostgreSQL(), host = "127.0.0.1", port = sub(".*:([0-9]+)/.*", "\\1", url),
                        user = "boss", password = "boss-secret", dbname = "tenon")
print(sort(dbListTables(connection)))
print(c(dbExistsTable(connection, c("sales", "orders")), dbExistsTable(connection, "nothing")))
print(dbListFields(connection, "customers"))
str(dbReadTable(connection, "kinds"))
print(dbGetQuery(connection, "SELECT name, dname FROM staff WHERE name > $1 ORDER BY 1", list("B")))
result <- dbSendQuery(connection, "SELECT * FROM emp ORDER BY empno")
print(dbColumnInfo(result))
while (!dbHasCompleted(result)) print(fetch(result, 3))
invisible(dbClearResult(result))

frame <- data.frame(n = c(1L, NA), text = c("é\t\"", NA), x = c(0.1, 1e300), day = as.Date(c("2024-02-29", NA)))
print(dbWriteTable(connection, "from_r", frame))
print(dbWriteTable(connection, "from_r", frame, overwrite = TRUE, row.names = FALSE))
invisible(dbBegin(connection))
print(dbWriteTable(connection, "from_r", frame, append = TRUE, row.names = FALSE))
invisible(dbRollback(connection))
print(dbReadTable(connection, "from_r"))
print(c(dbRemoveTable(connection, "from_r"), dbDisconnect(connection)))
