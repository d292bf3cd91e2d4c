using System.Runtime.InteropServices;

namespace Imaging;

sealed class Bitmap : IDisposable
{
    nint _pixels = Marshal.AllocHGlobal(1024);

    ~Bitmap() => Marshal.FreeHGlobal(_pixels);

    public void Draw(byte colour) => Marshal.WriteByte(_pixels, colour);

    public void Dispose()
    {
        Marshal.FreeHGlobal(Interlocked.Exchange(ref _pixels, 0));
        GC.SuppressFinalize(this);
    }
}

/// <summary>Bitmaps are left to their finalizer, which frees their pixels some collections later.</summary>
sealed class Undisposed : Sample
{
    protected override void Operate(int id)
    {
        if (id % OperationsPerStep == 0)
            CollectAndFinalize();
        var bitmap = new Bitmap();
        bitmap.Draw((byte)id);
        if (IsFixed)
            bitmap.Dispose();
    }
}
