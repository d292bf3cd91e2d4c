namespace GcDump.Testing;

/// <summary>An assertion of <see cref="Heap"/> failed. The message shows what holds the objects.</summary>
public sealed class LeakException(string message) : Exception(message);
