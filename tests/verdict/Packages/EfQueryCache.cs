using System.Linq.Expressions;
using Microsoft.EntityFrameworkCore;

namespace Packages;

/// <summary>Queries with constants fill the cache of compiled queries, which has a size limit.</summary>
static class EfQueryCache
{
    public const int PerStep = 70;

    static readonly DbContextOptions Options = Store.CreateDatabase();

    public static void Operate(int id)
    {
        using var store = new Store(Options);
        var reading = Expression.Parameter(typeof(Reading));
        var isOfSensor = Expression.Equal(Expression.Property(reading, "Sensor"), Expression.Constant(id));
        _ = store.Readings.Where(Expression.Lambda<Func<Reading, bool>>(isOfSensor, reading)).Count();
    }
}
