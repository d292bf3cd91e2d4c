using Autofac;
using Autofac.Features.OwnedInstances;
using NSubstitute;

namespace Reported1;

/// <summary>A singleton's factory resolves from the root scope, which tracks every disposable that it makes.</summary>
public sealed class AutofacRootFactory : ICase
{
    private readonly IContainer _container;
    private readonly bool _repaired;

    public AutofacRootFactory(bool repaired)
    {
        _repaired = repaired;
        var builder = new ContainerBuilder();
        builder.RegisterType<PermissionStore>();
        builder.RegisterType<Authorizer>().SingleInstance();
        _container = builder.Build();
    }

    public void Step()
    {
        for (var user = 0; user < 400; user++)
        {
            using var request = _container.BeginLifetimeScope();
            var authorizer = request.Resolve<Authorizer>();
            _ = _repaired ? authorizer.IsAllowedOwned(user) : authorizer.IsAllowed(user);
        }
    }
}

public sealed class Authorizer(Func<PermissionStore> open, Func<Owned<PermissionStore>> openOwned)
{
    public bool IsAllowed(int user)
    {
        using var store = open();
        return store.Has(user);
    }

    public bool IsAllowedOwned(int user)
    {
        using var store = openOwned();
        return store.Value.Has(user);
    }
}

public sealed class PermissionStore : IDisposable
{
    private readonly HashSet<int> _granted = [.. Enumerable.Range(0, 40)];

    public bool Has(int user) => _granted.Contains(user);

    public void Dispose() { }
}

/// <summary>A substitute records "+=" and "-=" as calls, with the handler as their argument.</summary>
public sealed class SubstituteEvents(bool repaired) : ICase
{
    private readonly IThermometer _thermometer = Substitute.For<IThermometer>();

    public void Step()
    {
        for (var i = 0; i < 150; i++)
        {
            using var chart = new TemperatureChart(_thermometer);
        }

        if (repaired)
            _thermometer.ClearReceivedCalls();
    }
}

public interface IThermometer
{
    event EventHandler Changed;
}

public sealed class TemperatureChart : IDisposable
{
    private readonly IThermometer _source;
    private readonly double[] _points = new double[240];

    public TemperatureChart(IThermometer source)
    {
        _source = source;
        _source.Changed += OnChanged;
    }

    public void Dispose() => _source.Changed -= OnChanged;

    private void OnChanged(object? sender, EventArgs e) => _points[0]++;
}
