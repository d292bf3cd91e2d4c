using GcDump.Hook;

/// <summary>
/// The runtime calls this before Main in every .NET process under <c>gcdump check</c>. It must have this name
/// and no namespace.
/// </summary>
internal static class StartupHook
{
    public static void Initialize()
    {
        if (Environment.GetEnvironmentVariable(Journal.FolderVariable) is null)
            return;
        Journal.Guard(() =>
        {
            switch (ThisProcess.Role())
            {
                case Role.BuildServer:
                    Restart.WithoutRecorder();
                    break;
                case Role.TestRunner:
                    if (ThisProcess.IsVsTestConsole)
                        Restart.WithLateOptimization();
                    Journal.Open("runner");
                    ThisProcess.ExcludeProgramsItStarts();
                    break;
                case Role.TestHost:
                    ThisProcess.ExcludeProgramsItStarts();
                    TestRun.Start();
                    break;
                case Role.Program:
                    ProgramRun.Start();
                    break;
            }
        });
    }
}
