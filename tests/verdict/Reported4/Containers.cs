using System.Security.Claims;
using Castle.DynamicProxy;
using Microsoft.Extensions.DependencyInjection;
using Ninject;
using Ninject.Activation.Caching;
using Unity;

namespace Reported4;

/// <summary>Each generator emits its proxy types into an assembly of its own, which is never unloaded.</summary>
public sealed class ProxyGeneratorPerCall(bool repaired) : ICase
{
    private readonly ProxyGenerator _shared = new();

    public void Step()
    {
        for (var i = 0; i < 60; i++)
            CreateStockClient().Available("bolt");
    }

    private IStockService CreateStockClient() =>
        (repaired ? _shared : new ProxyGenerator()).CreateInterfaceProxyWithoutTarget<IStockService>(
            new CannedAnswer()
        );

    public interface IStockService
    {
        int Available(string article);
        int Reserve(string article, int count);
    }

    private sealed class CannedAnswer : IInterceptor
    {
        public void Intercept(IInvocation invocation) => invocation.ReturnValue = 12;
    }
}

/// <summary>A parent container holds each child, and all that is registered in it, until the child is disposed.</summary>
public sealed class UnityChildContainers(bool repaired) : ICase
{
    private readonly IUnityContainer _application = new UnityContainer();
    private int _dialogs;

    public void Step()
    {
        for (var i = 0; i < 150; i++)
            ShowCustomerDialog();
    }

    private void ShowCustomerDialog()
    {
        var child = _application.CreateChildContainer();
        child.RegisterInstance(new CustomerDraft($"Customer {_dialogs++}"));
        _ = child.Resolve<CustomerDraft>().Name;
        if (repaired)
            child.Dispose();
    }

    public sealed record CustomerDraft(string Name);
}

/// <summary>The cache holds a scope weakly but its instances strongly, and here an instance refers to its scope.</summary>
public sealed class NinjectScopeBackReference : ICase
{
    private readonly StandardKernel _kernel = new(new NinjectSettings { LoadExtensions = false });
    private WebCall _current = new("/");

    public NinjectScopeBackReference(bool repaired)
    {
        _kernel
            .Bind<VisitorContext>()
            .ToMethod(_ => new VisitorContext(_current.Path, repaired ? null : _current))
            .InScope(_ => _current);
    }

    public void Step()
    {
        for (var i = 0; i < 300; i++)
            ServeCall($"/articles/{i}");

        // As in the report, the cache gets every chance to drop dead scopes.
        GC.Collect();
        _kernel.Components.Get<ICache>().Prune();
        ((IPruneable)_kernel.Components.Get<IActivationCache>()).Prune();
    }

    private void ServeCall(string path)
    {
        _current = new WebCall(path);
        _kernel.Get<VisitorContext>();
    }

    public sealed class WebCall(string path)
    {
        public string Path => path;
    }

    public sealed class VisitorContext(string landingPage, WebCall? call)
    {
        public string LandingPage => landingPage;
        public WebCall? Call => call;
    }
}

/// <summary>The root provider keeps each disposable transient, even one that its user has disposed.</summary>
public sealed class TransientsFromRoot(bool repaired) : ICase
{
    private readonly ServiceProvider _services = new ServiceCollection()
        .AddTransient<MailComposer>()
        .BuildServiceProvider();

    public void Step()
    {
        for (var i = 0; i < 500; i++)
            SendReceipt(i);
    }

    private void SendReceipt(int order)
    {
        using var scope = repaired ? _services.CreateScope() : null;
        using var composer = (scope?.ServiceProvider ?? _services).GetRequiredService<MailComposer>();
        composer.Body.WriteLine($"Thank you for order {order}.");
    }

    public sealed class MailComposer : IDisposable
    {
        public StringWriter Body { get; } = new();

        public void Dispose() => Body.Dispose();
    }
}

/// <summary>A nested container's override of a singleton is a singleton too, so the parent's cache keeps it.</summary>
public sealed class NestedSingletonOverride(bool repaired) : ICase
{
    private readonly StructureMap.Container _application = new(registry =>
    {
        var caller = repaired ? registry.For<ICaller>() : registry.ForSingletonOf<ICaller>();
        caller.Use(_ => new Caller("anonymous"));
    });

    public void Step()
    {
        for (var i = 0; i < 60; i++)
            HandleRequestAs($"user{i}@example.com");
    }

    private void HandleRequestAs(string name)
    {
        using var request = _application.GetNestedContainer();
        request.Configure(registry => registry.For<ICaller>().Use(_ => new Caller(name)));
        request.GetInstance<ICaller>();
    }

    public interface ICaller;

    public sealed class Caller(string name) : ICaller
    {
        public ClaimsPrincipal User { get; } =
            new(
                new ClaimsIdentity([new Claim(ClaimTypes.Name, name), new Claim(ClaimTypes.Role, "customer")])
            );
    }
}
