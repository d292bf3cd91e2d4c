using NLog;
using NLog.Config;
using NLog.Targets;

namespace Depot;

/// <summary>Checks a manifest and answers with the log of that check.</summary>
public sealed class ManifestImporter(Settings settings)
{
    private static readonly Lock Reconfiguring = new();
    private static readonly Logger Log = LogManager.GetLogger("Manifest");

    public string[] Import(string[] lines)
    {
        lock (Reconfiguring)
        {
            var capture = AttachImportLog();
            foreach (var line in lines)
                Log.Debug("Checked {Line}", line);
            DetachImportLog(capture);
            return [.. capture.Logs];
        }
    }

    private static MemoryTarget AttachImportLog()
    {
        var capture = new MemoryTarget($"import-{Guid.NewGuid():N}") { Layout = "${time} ${message}" };
        LogManager.Configuration.AddTarget(capture);
        LogManager.Configuration.AddRule(
            new LoggingRule(Log.Name, NLog.LogLevel.Debug, capture) { RuleName = capture.Name }
        );
        LogManager.ReconfigExistingLoggers();
        return capture;
    }

    private void DetachImportLog(MemoryTarget capture)
    {
        LogManager.Configuration.RemoveRuleByName(capture.Name);

        // Bug "logtargets": the rule goes, but its target stays in the configuration.
        if (settings.Bug != Bug.LogTargets)
            LogManager.Configuration.RemoveTarget(capture.Name);
        LogManager.ReconfigExistingLoggers();
    }
}
