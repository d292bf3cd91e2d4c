using LinqToDB;
using LinqToDB.Data;
using LinqToDB.DataProvider.SQLite;
using LinqToDB.Mapping;

namespace Depot;

[Table("Parcels")]
public sealed class Parcel
{
    [PrimaryKey, Identity]
    public long Id { get; set; }

    [Column]
    public string Recipient { get; set; } = "";

    [Column]
    public int Zone { get; set; }

    [Column]
    public int Grams { get; set; }
}

public sealed class DepotDb(Settings settings)
    : DataConnection(
        new DataOptions().UseSQLite($"Data Source=depot-{settings.Port}.db", SQLiteProvider.Microsoft)
    )
{
    public ITable<Parcel> Parcels => this.GetTable<Parcel>();

    public static void Create(Settings settings)
    {
        using var db = new DepotDb(settings);
        db.Execute("PRAGMA journal_mode = WAL");
        db.DropTable<Parcel>(throwExceptionIfNotExists: false);
        db.CreateTable<Parcel>();
    }
}
