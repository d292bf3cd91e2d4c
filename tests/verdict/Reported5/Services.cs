using Microsoft.EntityFrameworkCore;
using Microsoft.EntityFrameworkCore.Diagnostics;
using Microsoft.EntityFrameworkCore.Storage;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Options;
using WorkflowCore.Interface;
using WorkflowCore.Models;

namespace Reported5;

/// <summary>A scoped service listens to a singleton monitor, and drops the registration.</summary>
public sealed class OptionsListenerPerScope(bool repaired) : ICase
{
    private readonly ServiceProvider _services = new ServiceCollection()
        .Configure<Endpoint>(endpoint => endpoint.Path = "/rates")
        .AddScoped(services => new RatesClient(
            services.GetRequiredService<IOptionsMonitor<Endpoint>>(),
            repaired
        ))
        .BuildServiceProvider();

    public void Step()
    {
        for (var i = 0; i < 500; i++)
        {
            using var scope = _services.CreateScope();
            _ = scope.ServiceProvider.GetRequiredService<RatesClient>().Path;
        }
    }

    public sealed class Endpoint
    {
        public string Path { get; set; } = "";
    }

    private sealed class RatesClient : IDisposable
    {
        private readonly IDisposable? _registration;

        public RatesClient(IOptionsMonitor<Endpoint> monitor, bool unregister)
        {
            Path = monitor.CurrentValue.Path;
            var registration = monitor.OnChange(endpoint => Path = endpoint.Path);
            _registration = unregister ? registration : null;
        }

        public string Path { get; private set; }

        public void Dispose() => _registration?.Dispose();
    }
}

/// <summary>Each database root gets an internal service provider, which a static cache keeps.</summary>
public sealed class DatabaseRootPerTest(bool repaired) : ICase
{
    private readonly InMemoryDatabaseRoot? _shared = repaired ? new() : null;

    public void Step()
    {
        for (var i = 0; i < 5; i++)
            RunIsolatedTest();
    }

    private void RunIsolatedTest()
    {
        var options = new DbContextOptionsBuilder()
            .UseInMemoryDatabase("library", _shared ?? new InMemoryDatabaseRoot())
            .ConfigureWarnings(warnings => warnings.Ignore(CoreEventId.ManyServiceProvidersCreatedWarning));
        using var library = new LibraryContext(options.Options);
        library.Loans.Add(new Loan { Title = "Atlas" });
        library.SaveChanges();
        library.Database.EnsureDeleted();
    }

    public sealed class Loan
    {
        public int Id { get; set; }
        public string Title { get; set; } = "";
    }

    private sealed class LibraryContext(DbContextOptions options) : DbContext(options)
    {
        public DbSet<Loan> Loans => Set<Loan>();
    }
}

/// <summary>The default persistence provider keeps each workflow after it has finished.</summary>
public sealed class FinishedWorkflows : ICase
{
    private const int WorkflowsPerStep = 100;
    private readonly SemaphoreSlim _finished = new(0);
    private readonly IWorkflowHost _host = new ServiceCollection()
        .AddLogging()
        .AddWorkflow()
        .BuildServiceProvider()
        .GetRequiredService<IWorkflowHost>();

    public FinishedWorkflows()
    {
        _host.RegisterWorkflow<Approval, Claim>();
        _host.OnLifeCycleEvent += change =>
        {
            if (change is WorkflowCore.Models.LifeCycleEvents.WorkflowCompleted)
                _finished.Release();
        };
        _host.Start();
    }

    public void Step()
    {
        for (var i = 0; i < WorkflowsPerStep; i++)
            _host.StartWorkflow(nameof(Approval), new Claim { Amount = i }).Wait();
        for (var i = 0; i < WorkflowsPerStep; i++)
            _finished.Wait();
    }

    public sealed class Claim
    {
        public int Amount { get; set; }
    }

    public sealed class Approval : IWorkflow<Claim>
    {
        public string Id => nameof(Approval);
        public int Version => 1;

        public void Build(IWorkflowBuilder<Claim> builder) => builder.StartWith(_ => ExecutionResult.Next());
    }
}
