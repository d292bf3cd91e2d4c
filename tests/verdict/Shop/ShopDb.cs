using Microsoft.EntityFrameworkCore;

namespace Shop;

public class ShopDb(DbContextOptions<ShopDb> options) : DbContext(options)
{
    public const int OrderCount = 300;

    public DbSet<Order> Orders => Set<Order>();
    public DbSet<AuditRow> Audit => Set<AuditRow>();
}

public class Order
{
    public int Id { get; set; }
    public string? Customer { get; set; }
    public int Total { get; set; }
}

public class AuditRow
{
    public int Id { get; set; }
    public string? What { get; set; }
}
