using Dapper;
using Microsoft.Data.Sqlite;

namespace Packages;

/// <summary>One-off SQL that runs twice counts as reused, and is never evicted from Dapper's cache.</summary>
static class DapperLiteralSql
{
    public const int PerStep = 300;

    static readonly SqliteConnection Connection = Store.Connect();

    public static void Operate(int id)
    {
        for (int i = 0; i < 2; i++)
        {
            if (Program.IsFixed)
                Connection.QuerySingle<Reading>("select @id as Id", new { id });
            else
                Connection.QuerySingle<Reading>($"select {id} as Id");
        }
    }
}
