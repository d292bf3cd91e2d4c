using System.Linq.Dynamic.Core;
using System.Xml.Linq;
using NLog;
using NLog.Config;
using NLog.Targets;

namespace Reported1;

/// <summary>The logger cache holds loggers weakly, but their names for ever.</summary>
public sealed class NLogLoggerNames : ICase
{
    private readonly bool _repaired;

    public NLogLoggerNames(bool repaired)
    {
        _repaired = repaired;
        var configuration = new LoggingConfiguration();
        configuration.AddRuleForAllLevels(new NullTarget("discard"));
        LogManager.Configuration = configuration;
    }

    public void Step()
    {
        for (var i = 0; i < 1500; i++)
            LogTransfer(Guid.NewGuid());
    }

    private void LogTransfer(Guid id) =>
        LogManager.GetLogger(_repaired ? "Transfer" : $"Transfer.{id}").Info("Transfer {0} started", id);
}

/// <summary>Element names are interned in their namespace, which lives as long as any of its names.</summary>
public sealed class XmlElementNames(bool repaired) : ICase
{
    private static readonly XName Batch = "batch";

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            var rows = Enumerable
                .Range(0, 20)
                .Select(_ => repaired ? $"<row id='{Guid.NewGuid():N}'/>" : $"<row{Guid.NewGuid():N}/>");
            CountRows($"<batch>{string.Concat(rows)}</batch>");
        }
    }

    private static int CountRows(string xml) => XDocument.Parse(xml).Element(Batch)!.Elements().Count();
}

/// <summary>The parser keeps every literal that it has seen in two static dictionaries.</summary>
public sealed class DynamicLinqLiterals(bool repaired) : ICase
{
    private int _threshold = 1000;

    public void Step()
    {
        for (var i = 0; i < 600; i++)
            ParseRule(repaired ? 1000 : _threshold++);
    }

    private static void ParseRule(int threshold) =>
        DynamicExpressionParser.ParseLambda(
            typeof(Measurement),
            typeof(bool),
            $"Value > {threshold}.5 && Sensor != \"probe-{threshold}\""
        );
}

public sealed record Measurement(string Sensor, double Value);
