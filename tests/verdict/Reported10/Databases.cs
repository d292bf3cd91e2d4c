using System.Data.Common;
using System.Data.Entity;
using System.Data.Entity.Infrastructure.Interception;
using LinqToDB.Mapping;

namespace Reported10;

/// <summary>Each context adds an interceptor to a global list. No connection is opened.</summary>
/// <remarks>The report is about interceptors that pile up; it does not measure memory.</remarks>
public sealed class InterceptorPerContext(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 100; i++)
            new StaffContext(repaired).Dispose();
    }

    private sealed class StaffContext : DbContext
    {
        private readonly QueryAudit _audit;
        private readonly bool _unregister;

        public StaffContext(bool unregister)
            : base("Server=127.0.0.1;Database=staff")
        {
            (_audit, _unregister) = (new QueryAudit(this), unregister);
            DbInterception.Add(_audit);
        }

        protected override void Dispose(bool disposing)
        {
            if (disposing && _unregister)
                DbInterception.Remove(_audit);
            base.Dispose(disposing);
        }
    }

    private sealed class QueryAudit(DbContext owner) : DbCommandInterceptor
    {
        public override void ReaderExecuting(
            DbCommand command,
            DbCommandInterceptionContext<DbDataReader> interception
        ) => owner.Database.Log?.Invoke(command.CommandText);
    }
}

/// <summary>A static cache of entity descriptors keeps each schema that has a mapping of its own.</summary>
/// <remarks>Its entries expire after an hour without use, far beyond these steps.</remarks>
public sealed class MappingSchemaPerImport(bool repaired) : ICase
{
    private readonly MappingSchema? _shared = repaired ? MapStagingTable("staging") : null;
    private int _imports;

    public void Step()
    {
        for (var i = 0; i < 20; i++)
            (_shared ?? MapStagingTable($"staging_{_imports++}")).GetEntityDescriptor(typeof(StagedRow));
    }

    private static MappingSchema MapStagingTable(string table)
    {
        var schema = new MappingSchema();
        new FluentMappingBuilder(schema)
            .Entity<StagedRow>()
            .HasTableName(table)
            .HasPrimaryKey(row => row.Id)
            .Build();
        return schema;
    }

    public sealed class StagedRow
    {
        public int Id { get; set; }
        public string Text { get; set; } = "";
    }
}
