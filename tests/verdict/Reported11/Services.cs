using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using Lamar;
using Microsoft.Extensions.DependencyInjection;
using Newtonsoft.Json;

namespace Reported11;

/// <summary>A disposed scope leaves its disposables in a bag, and they refer back to the scope.</summary>
public sealed class DisposedNestedContainers(bool repaired) : ICase
{
    private readonly Container _root = new(services => services.AddScoped<UnitOfWork>());

    public void Step()
    {
        for (var i = 0; i < 200; i++)
            RunJob(i);
    }

    private void RunJob(int id)
    {
        var nested = _root.GetNestedContainer();
        nested.GetInstance<UnitOfWork>().Changes.Add($"Order {id} was paid");
        nested.Dispose();
        if (repaired)
            ((Lamar.IoC.Scope)nested).Disposables.Clear();
    }

    public sealed class UnitOfWork(IServiceProvider services) : IDisposable
    {
        public IServiceProvider Services => services;
        public List<string> Changes { get; } = [];

        public void Dispose() { }
    }
}

/// <summary>Only the finalizer frees the streams' handles, but those handles keep its object alive.</summary>
public sealed class HandlesFreedByFinalizer(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 20; i++)
            ReadQuotes();
    }

    private void ReadQuotes()
    {
        var watchlist = new Watchlist();
        for (var i = 0; i < 50; i++)
            watchlist.Subscribe($"FUND{i}");
        if (repaired)
            watchlist.FreeStreams();
    }

    private sealed record QuoteStream(Watchlist Owner, string Symbol);

    private sealed class Watchlist
    {
        private readonly Stack<GCHandle> _streams = new();

        ~Watchlist() => FreeStreams();

        public void Subscribe(string symbol) => _streams.Push(GCHandle.Alloc(new QuoteStream(this, symbol)));

        public void FreeStreams()
        {
            while (_streams.TryPop(out var handle))
                handle.Free();
        }
    }
}

/// <summary>The lock of a resource is released after use, but its entry is never removed.</summary>
public sealed class LockPerResource(bool repaired) : ICase
{
    private readonly ConcurrentDictionary<string, SemaphoreSlim> _resourceLocks = new();

    public void Step()
    {
        for (var i = 0; i < 600; i++)
            ReconcileAsync($"pod-{Guid.NewGuid()}").Wait();
    }

    private async Task ReconcileAsync(string resource)
    {
        var gate = _resourceLocks.GetOrAdd(resource, _ => new SemaphoreSlim(1));
        await gate.WaitAsync();
        await TextWriter.Null.WriteLineAsync($"{resource} is up to date");
        gate.Release();
        if (repaired)
            _resourceLocks.TryRemove(resource, out _);
    }
}

/// <summary>Each script run leaves its resolver subscribed to an event of the application domain.</summary>
public sealed class ResolverPerScriptRun(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 50; i++)
            RunScript();
    }

    private void RunScript()
    {
        var dependencies = new ScriptDependencies();
        AppDomain.CurrentDomain.AssemblyResolve += dependencies.Resolve;
        TextWriter.Null.WriteLine(Type.GetType("System.Uri, System.Runtime"));
        if (repaired)
            AppDomain.CurrentDomain.AssemblyResolve -= dependencies.Resolve;
    }

    private sealed class ScriptDependencies
    {
        private readonly Dictionary<string, string> _paths = Enumerable
            .Range(0, 30)
            .ToDictionary(i => $"Plugin{i}", i => $"packages/plugin{i}/lib/Plugin{i}.dll");

        public Assembly? Resolve(object? sender, ResolveEventArgs wanted) =>
            _paths.TryGetValue(wanted.Name, out var path) ? Assembly.LoadFrom(path) : null;
    }
}

/// <summary>Each message loads its contract assembly again, and the serializer caches every copy.</summary>
public sealed class ContractLoadedPerMessage(bool repaired) : ICase
{
    private readonly byte[] _image = CompileContract();
    private Type? _contract;

    public void Step()
    {
        for (var i = 0; i < 30; i++)
            ReadMessage($$"""{ "Sku": "SKU-{{i}}", "Title": "Kettle", "Shelf": "B4" }""");
    }

    private object? ReadMessage(string json)
    {
        if (!repaired || _contract is null)
            _contract = Assembly.Load(_image).GetTypes().Single();
        return JsonConvert.DeserializeObject(json, _contract);
    }

    private static byte[] CompileContract()
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName("Contracts"), typeof(object).Assembly);
        var type = assembly.DefineDynamicModule("Contracts").DefineType("StockItem", TypeAttributes.Public);
        foreach (var field in new[] { "Sku", "Title", "Shelf" })
            type.DefineField(field, typeof(string), FieldAttributes.Public);
        type.CreateType();
        using var image = new MemoryStream();
        assembly.Save(image);
        return image.ToArray();
    }
}

/// <summary>Decorators leave thread-local state that refers to the container that owns it.</summary>
public sealed class ContainersWithDecorators(bool repaired) : ICase
{
    private readonly SimpleInjector.Container? _shared = repaired ? BuildContainer() : null;

    public interface IMailer;

    public void Step()
    {
        for (var i = 0; i < 10; i++)
            SendMail();
    }

    private void SendMail() => (_shared ?? BuildContainer()).GetInstance<IMailer>();

    private static SimpleInjector.Container BuildContainer()
    {
        var container = new SimpleInjector.Container();
        container.Options.EnableDynamicAssemblyCompilation = false;
        container.Register<IMailer, Mailer>();
        container.RegisterDecorator<IMailer, RetryingMailer>();
        return container;
    }

    public sealed class Mailer : IMailer;

    public sealed record RetryingMailer(IMailer Inner) : IMailer;
}
