// For Windows. Starts a program and dumps it from outside, by the call that Task Manager, ProcDump and dotnet-dump
// make. Between two dumps the program takes the step "leak".
//   MiniDump PROGRAM MINIDUMP_TYPE FILE...
using System.ComponentModel;
using System.Diagnostics;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

using Process program = Process.Start(
    new ProcessStartInfo(args[0]) { RedirectStandardInput = true, RedirectStandardOutput = true }
)!;
Expect("ready");
foreach (string path in args[2..])
{
    program.StandardInput.WriteLine(path == args[2] ? "" : "leak");
    Expect("done");
    using SafeFileHandle file = File.OpenHandle(path, FileMode.Create, FileAccess.ReadWrite);
    if (!MiniDumpWriteDump(program.SafeHandle, program.Id, file, uint.Parse(args[1]), 0, 0, 0))
        throw new Win32Exception();
}
program.Kill();

void Expect(string line)
{
    if (program.StandardOutput.ReadLine() != line)
        throw new InvalidOperationException($"the program did not print `{line}`");
}

[DllImport("dbghelp.dll", SetLastError = true)]
static extern bool MiniDumpWriteDump(
    SafeProcessHandle process,
    int pid,
    SafeFileHandle file,
    uint type,
    nint exception,
    nint userStreams,
    nint callback
);
