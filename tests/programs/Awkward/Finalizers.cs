using System.Runtime.InteropServices;

// A finalizer's namespace is the verdict that it deserves.
namespace Awkward.Idle
{
    class Empty
    {
        ~Empty() { }
    }

    class Generic<T>
    {
        ~Generic() { }
    }

    class Inherits : Empty;

    class CallsEmptyBase : Generic<int>
    {
        ~CallsEmptyBase() { }
    }

    class Pattern : IDisposable
    {
        readonly MemoryStream _stream = new();
        bool _disposed;

        ~Pattern() => Dispose(false);

        public void Dispose()
        {
            Dispose(true);
            GC.SuppressFinalize(this);
        }

        protected virtual void Dispose(bool disposing)
        {
            if (_disposed)
                return;
            if (disposing)
                _stream.Dispose();
            _disposed = true;
        }
    }

    class Overrides : Pattern
    {
        readonly MemoryStream? _other = new();

        protected override void Dispose(bool disposing)
        {
            if (disposing && _other != null)
                _other.Dispose();
            base.Dispose(disposing);
        }
    }

    class Guarded
    {
        int _closed;

        ~Guarded() => Close(false);

        void Close(bool disposing)
        {
            if (Interlocked.Exchange(ref _closed, 1) != 0 || !disposing)
                return;
            Console.WriteLine("closed");
        }
    }

    class FrameworkBase : System.ComponentModel.Component;
}

namespace Awkward.Working
{
    class Frees
    {
        readonly IntPtr _memory = Marshal.AllocHGlobal(8);

        ~Frees() => Marshal.FreeHGlobal(_memory);
    }

    class EmptyOverBase : Frees
    {
        ~EmptyOverBase() { }
    }

    class Overrides : Idle.Pattern
    {
        IntPtr _memory;

        protected override void Dispose(bool disposing)
        {
            if (_memory != IntPtr.Zero)
                Marshal.FreeHGlobal(_memory);
            base.Dispose(disposing);
        }
    }

    class OnlyWhenFinalized : Idle.Pattern
    {
        protected override void Dispose(bool disposing)
        {
            if (!disposing)
                Counts.Finalized++;
        }
    }

    class Counts
    {
        public static int Finalized;

        ~Counts() => Interlocked.Increment(ref Finalized);
    }

    class Resurrects
    {
        static Resurrects? _saved;

        ~Resurrects() => _saved = this;
    }

    class InFinally
    {
        ~InFinally()
        {
            try { }
            finally
            {
                Counts.Finalized++;
            }
        }
    }
}
