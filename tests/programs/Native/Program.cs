// Takes native memory in many ways. Each line of input names one step, and may give it a number.
using Native;

// The first reading compiles what later ones run.
_ = Arenas.Figures();
Console.WriteLine("ready");
while (Console.ReadLine()?.Split(' ') is { } words)
{
    int number = words.Length > 1 ? int.Parse(words[1]) : 0;
    switch (words[0])
    {
        case "figures":
            Console.WriteLine(Arenas.Figures());
            break;
        case "litter":
            Arenas.Litter();
            break;
        case "hold":
            Leaks.Hold(number);
            break;
        case "pad":
            Leaks.Pad(number);
            break;
        case "scatter":
            Leaks.Scatter();
            break;
        case "lose":
            Leaks.Lose(number);
            break;
        case "return":
            Leaks.Return(number);
            break;
        case "compress":
            Leaks.Compress(number);
            break;
        case "hash":
            Leaks.Hash(number);
            break;
        case "serve":
            Service.Serve(number);
            break;
        case "call":
            Console.WriteLine(Leaks.Call(words[2], words[3], number));
            break;
        case "apart":
            var thread = new Thread(() => Console.WriteLine(Leaks.Call(words[2], words[3], number)));
            thread.Start();
            thread.Join();
            break;
        default:
            throw new ArgumentException($"no step is named {words[0]}");
    }
    Console.WriteLine("done");
}
