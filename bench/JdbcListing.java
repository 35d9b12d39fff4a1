import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Lists a schema's tables, and then one table's columns, so many times. Each line has the job, its rows and its seconds. */
public class JdbcListing {
  static void report(String job, long start, ResultSet rows) throws SQLException {
    int count = 0;
    while (rows.next()) count++;
    System.out.println(job + " " + count + " " + (System.nanoTime() - start) / 1e9);
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0])) {
      DatabaseMetaData metadata = connection.getMetaData();
      int runs = Integer.parseInt(arguments[1]);
      for (int run = 0; run < runs; run++)
        report("tables", System.nanoTime(), metadata.getTables(null, "public", "%", new String[] {"TABLE", "VIEW"}));
      for (int run = 0; run < runs; run++)
        report("columns", System.nanoTime(), metadata.getColumns(null, "public", "t" + (run * 37 + 1), "%"));
    }
  }
}
