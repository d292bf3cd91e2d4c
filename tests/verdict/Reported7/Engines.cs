using System.Management.Automation;
using System.Management.Automation.Runspaces;
using Microsoft.Build.Construction;
using Microsoft.Build.Evaluation;
using MoonSharp.Interpreter;

namespace Reported7;

/// <summary>A game runs its Lua from source in each frame. The script keeps each compiled chunk.</summary>
public sealed class LuaChunkPerFrame(bool repaired) : ICase
{
    private const string Update = "height = math.max(0, height + speed / 60); speed = speed - 9.8 / 60";
    private readonly Script _lua = new() { Globals = { ["height"] = 100, ["speed"] = 0 } };
    private DynValue? _compiled;

    public void Step()
    {
        for (var i = 0; i < 300; i++)
            RunFrame();
    }

    private void RunFrame()
    {
        if (repaired)
            _lua.Call(_compiled ??= _lua.LoadString(Update));
        else
            _lua.DoString(Update);
    }
}

/// <summary>Each job closes its pool of runspaces. Only disposal would stop its cleanup timer.</summary>
public sealed class ClosedRunspacePools(bool repaired) : ICase
{
    // PowerShell would otherwise send telemetry.
    static ClosedRunspacePools() => Environment.SetEnvironmentVariable("POWERSHELL_TELEMETRY_OPTOUT", "1");

    public void Step()
    {
        for (var i = 0; i < 10; i++)
            RunJob();
    }

    private void RunJob()
    {
        var state = InitialSessionState.Create();
        state.LanguageMode = PSLanguageMode.FullLanguage;
        var pool = RunspaceFactory.CreateRunspacePool(state);
        pool.Open();
        using (var shell = PowerShell.Create())
        {
            shell.RunspacePool = pool;
            shell.AddScript("6 * 7").Invoke();
        }

        pool.Close();
        if (repaired)
            pool.Dispose();
    }
}

/// <summary>An editor reloads a project file. MSBuild's string cache keeps each replaced document.</summary>
public sealed class ReloadedProjectFile : ICase
{
    private readonly bool _repaired;
    private readonly string _path = Path.Combine(Scratch.CreateFolder(), "shop.proj");
    private readonly ProjectCollection _projects;
    private ProjectRootElement _project;

    public ReloadedProjectFile(bool repaired)
    {
        _repaired = repaired;
        var items = Enumerable.Range(0, 30).Select(i => $"""<Compile Include="Page{i}.cs" />""");
        File.WriteAllText(_path, $"<Project><ItemGroup>{string.Concat(items)}</ItemGroup></Project>");
        _projects = new ProjectCollection();
        _project = ProjectRootElement.Open(_path, _projects);
    }

    public void Step()
    {
        for (var i = 0; i < 30; i++)
            RefreshProject();
    }

    private void RefreshProject()
    {
        if (_repaired)
        {
            _projects.UnloadProject(_project);
            _project = ProjectRootElement.Open(_path, _projects);
        }
        else
            _project.Reload(throwIfUnsavedChanges: false);
    }
}
