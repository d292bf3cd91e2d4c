using System.Text;

namespace Shop;

/// <summary>A singleton, which only the bugs "dbcontext" and "bytes" write to.</summary>
public class Audit(IServiceScopeFactory scopes)
{
    readonly ShopDb _db = scopes.CreateScope().ServiceProvider.GetRequiredService<ShopDb>();
    readonly StringBuilder _trail = new();

    /// <summary>The context lives on, and tracks every row.</summary>
    public void Write(string what)
    {
        lock (this)
        {
            _db.Audit.Add(new AuditRow { What = what });
            _db.SaveChanges();
        }
    }

    /// <summary>The trail is never cut.</summary>
    public void Trail(string what)
    {
        lock (this)
            _trail.AppendLine(what);
    }
}
