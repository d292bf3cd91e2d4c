using System.Runtime.InteropServices;
using SQLitePCL;

namespace ReportedNative;

/// <summary>A reader copies each string that DuckDB returns, and never frees the original.</summary>
public sealed class UnfreedColumnStrings : ICase
{
    private readonly bool _repaired;
    private readonly nint _connection;

    public UnfreedColumnStrings(bool repaired)
    {
        _repaired = repaired;
        Check(duckdb_open(null, out var database));
        Check(duckdb_connect(database, out _connection));
        var result = Query(
            "CREATE TABLE tickets AS SELECT repeat(md5(range::VARCHAR), 1 + range % 9) AS body FROM range(30000)"
        );
        duckdb_destroy_result(ref result);
    }

    public int Matches { get; private set; }

    public void Step()
    {
        var result = Query("SELECT body FROM tickets");
        var rows = duckdb_row_count(ref result);
        for (var row = 0L; row < rows; row++)
            Matches += ReadString(ref result, row).Contains("beef") ? 1 : 0;
        duckdb_destroy_result(ref result);
    }

    private string ReadString(ref Result result, long row)
    {
        var value = duckdb_value_varchar(ref result, 0, row);
        var text = Marshal.PtrToStringUTF8(value) ?? "";
        if (_repaired)
            duckdb_free(value);
        return text;
    }

    private Result Query(string sql)
    {
        Check(duckdb_query(_connection, sql, out var result));
        return result;
    }

    private static void Check(int state)
    {
        if (state != 0)
            throw new InvalidOperationException("A DuckDB call failed.");
    }

    [DllImport("duckdb")]
    private static extern int duckdb_open(string? path, out nint database);

    [DllImport("duckdb")]
    private static extern int duckdb_connect(nint database, out nint connection);

    [DllImport("duckdb")]
    private static extern int duckdb_query(nint connection, string sql, out Result result);

    [DllImport("duckdb")]
    private static extern long duckdb_row_count(ref Result result);

    [DllImport("duckdb")]
    private static extern nint duckdb_value_varchar(ref Result result, long column, long row);

    [DllImport("duckdb")]
    private static extern void duckdb_destroy_result(ref Result result);

    [DllImport("duckdb")]
    private static extern void duckdb_free(nint memory);

    [StructLayout(LayoutKind.Sequential, Size = 48)]
    private struct Result;
}

/// <summary>Statements that are not disposed stay with their connection, which stays open.</summary>
public sealed class StatementsOnOpenConnection : ICase
{
    private readonly bool _repaired;
    private readonly sqlite3 _connection;

    public StatementsOnOpenConnection(bool repaired)
    {
        _repaired = repaired;
        Batteries_V2.Init();
        raw.sqlite3_open(":memory:", out _connection);
        // The connection tracks its statements, as it did by default at the time of the report.
        _connection.enable_sqlite3_next_stmt(true);
        raw.sqlite3_exec(
            _connection,
            """
            CREATE TABLE stock (item INTEGER, site TEXT, units INTEGER, price REAL);
            INSERT INTO stock VALUES (0, 'north', 4, 2.5), (1, 'north', 9, 1.2), (1, 'south', 3, 1.3);
            """
        );
    }

    public long Units { get; private set; }

    public void Step()
    {
        for (var i = 0; i < 1500; i++)
            Units += LookUpStock(i % 2);
    }

    private long LookUpStock(int item)
    {
        const string Sql = "SELECT sum(units), min(price), count(site) FROM stock WHERE item = ?";
        if (raw.sqlite3_prepare_v2(_connection, Sql, out var statement) != raw.SQLITE_OK)
            throw new InvalidOperationException(raw.sqlite3_errmsg(_connection).utf8_to_string());

        raw.sqlite3_bind_int(statement, 1, item);
        raw.sqlite3_step(statement);
        var units = raw.sqlite3_column_int64(statement, 0);
        raw.sqlite3_reset(statement);
        if (_repaired)
            statement.Dispose();
        return units;
    }
}
