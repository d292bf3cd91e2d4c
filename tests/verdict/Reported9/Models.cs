using System.ComponentModel;
using R3;

namespace Reported9;

/// <summary>Disposing this R3 subscription does not remove its handler from the model's event.</summary>
public sealed class DisposedPropertyObservers(bool repaired) : ICase
{
    private readonly Player _player = new();

    public void Step()
    {
        for (var i = 0; i < 500; i++)
            ShowScore();
        _player.Score++;
    }

    private void ShowScore()
    {
        var label = new ScoreLabel();
        var scores = repaired
            ? Observable
                .FromEvent<PropertyChangedEventHandler, PropertyChangedEventArgs>(
                    notify => (_, change) => notify(change),
                    handler => _player.PropertyChanged += handler,
                    handler => _player.PropertyChanged -= handler
                )
                .Select(_ => _player.Score)
            : _player.ObservePropertyChanged(player => player.Score);
        using var binding = scores.Subscribe(score => label.Text = $"Score: {score}");
    }

    private sealed class ScoreLabel
    {
        public string Text { get; set; } = "";
    }

    private sealed class Player : INotifyPropertyChanged
    {
        public event PropertyChangedEventHandler? PropertyChanged;

        public int Score
        {
            get;
            set
            {
                field = value;
                PropertyChanged?.Invoke(this, new PropertyChangedEventArgs(nameof(Score)));
            }
        }
    }
}
