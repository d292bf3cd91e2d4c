using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;

namespace Packages;

public sealed class Reading
{
    public int Id { get; set; }
    public int Sensor { get; set; }
    public string? Note { get; set; }
}

/// <summary>Readings in an in-memory SQLite database.</summary>
public sealed class Store(DbContextOptions options) : DbContext(options)
{
    public DbSet<Reading> Readings => Set<Reading>();

    public static SqliteConnection Connect()
    {
        var connection = new SqliteConnection("Data Source=:memory:");
        connection.Open();
        return connection;
    }

    public static DbContextOptions CreateDatabase()
    {
        var options = new DbContextOptionsBuilder().UseSqlite(Connect()).Options;
        using var store = new Store(options);
        store.Database.EnsureCreated();
        return options;
    }
}
