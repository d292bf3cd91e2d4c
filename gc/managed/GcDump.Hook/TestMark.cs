namespace GcDump.Hook;

/// <summary>
/// Puts the running test's index into the execution context, which timers, registrations and continuations
/// capture, so that a dump tells which test made them. A dump holds no values, only the lengths of arrays:
/// these are the digits of the index in base 64.
/// </summary>
internal sealed class TestMark(long index)
{
    private static readonly AsyncLocal<TestMark> Current = new();

    public byte[] High { get; } = new byte[index / 4096];
    public byte[] Middle { get; } = new byte[index / 64 % 64];
    public byte[] Low { get; } = new byte[index % 64];

    public static void Set(long index) => Current.Value = new TestMark(index);
}
