using System.Runtime.InteropServices;

namespace Interop;

sealed class Download
{
    public int Progress { get; set; }
}

/// <summary>A handle is the context of a native callback, and outlives the last call.</summary>
sealed class StrongHandle : Sample
{
    protected override void Operate(int id)
    {
        var context = GCHandle.Alloc(new Download());
        OnProgress(GCHandle.ToIntPtr(context), 100);
        if (IsFixed)
            context.Free();
    }

    static void OnProgress(nint context, int percent) =>
        ((Download)GCHandle.FromIntPtr(context).Target!).Progress = percent;
}
