package selftest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A worker is a process that runs js/worker.mjs. Its methods belong to the round's goroutine.
type worker struct {
	second  bool
	state   state
	running int // cases

	cmd         *exec.Cmd
	kill        context.CancelFunc
	input       chan string // nil once it is dismissed
	spoke       bool
	exited      bool
	silentTicks int
}

type state int

const (
	loading state = iota
	ready
	over
)

// An event is a line of a worker's report, or else its end.
type event struct {
	from *worker
	news report
	last bool
}

// startWorker starts a worker in dir. It sends to events until the process is gone.
func startWorker(ctx context.Context, j job, dir string, second bool, events chan<- event) (*worker, error) {
	temp, err := os.MkdirTemp(dir, "")
	if err != nil {
		return nil, err
	}
	t := j.target
	order, err := json.Marshal(map[string]any{
		"archive": t.Archive, "packages": t.Packages, "sources": t.Sources, "plugin": t.Plugin,
		"host": t.Host, "hostSource": t.HostSource, "hookFiles": t.HookFiles,
		"only": j.only, "full": j.full, "control": j.control, "lazy": second, "temp": temp,
	})
	if err != nil {
		return nil, err
	}

	ctx, kill := context.WithCancel(ctx)
	// Left to itself, V8 takes 100 MiB more for young objects, and is no faster.
	cmd := exec.CommandContext(ctx, j.runtime.Path, "--max-semi-space-size=8", filepath.Join(dir, "test", "worker.mjs"))
	cmd.Env = environment(j.runtime)
	cmd.WaitDelay = time.Second
	stdin, stdout, err := startPiped(cmd)
	if err != nil {
		kill()
		return nil, err
	}
	// A version manager's shim can die and leave its Node holding the pipes.
	context.AfterFunc(ctx, func() { _, _ = stdin.Close(), stdout.Close() })

	// The room in the channel keeps a worker that does not read from holding up the round.
	input := make(chan string, 1+window)
	input <- string(order)
	go func() {
		for line := range input {
			_, _ = io.WriteString(stdin, line+"\n") // If it is gone, its output ends too.
		}
		_ = stdin.Close()
	}()
	w := &worker{second: second, cmd: cmd, kill: kill, input: input}
	go func() {
		readReport(stdout, func(news report) { events <- event{from: w, news: news} })
		_ = cmd.Wait() // The report says how far the worker got.
		kill()
		events <- event{from: w, last: true}
	}()
	return w, nil
}

func startPiped(cmd *exec.Cmd) (stdin io.WriteCloser, stdout io.ReadCloser, err error) {
	if stdin, err = cmd.StdinPipe(); err != nil {
		return nil, nil, err
	}
	if stdout, err = cmd.StdoutPipe(); err != nil {
		_ = stdin.Close()
		return nil, nil, err
	}
	return stdin, stdout, cmd.Start()
}

func readReport(output io.Reader, hear func(report)) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		// Anything else was printed by a package, and may hold what must not be shown.
		line, ours := bytes.CutPrefix(line, []byte("dsh-retry-five "))
		if news := (report{}); ours && json.Unmarshal(line, &news) == nil {
			hear(news)
		}
	}
}

func (w *worker) note(news report) {
	w.silentTicks = 0
	w.spoke = w.spoke || news.Runtime != ""
	w.exited = w.exited || news.Exited
	w.running -= len(news.Ended)
	switch {
	case news.loaded():
		w.state = ready
	case news.Loaded != nil:
		w.state = over
	}
}

func (w *worker) run(id string) {
	w.running++
	w.input <- id
}

// dismiss ends the worker's input, on which it exits.
func (w *worker) dismiss() {
	if w.input != nil {
		close(w.input)
		w.input, w.state = nil, over
	}
}

func (w *worker) tick() {
	if w.silentTicks++; w.silentTicks > patience {
		w.kill()
	}
}

// farewell returns what the end of the process adds to its report.
func (w *worker) farewell() (news report) {
	expected := w.input == nil || w.exited || w.silentTicks > patience
	// A program that says nothing and exits by itself is no runtime.
	if !expected && (w.spoke || w.cmd.ProcessState.ExitCode() < 0) {
		news.Trouble = killed
	}
	w.dismiss()
	return news
}

// environment holds only what a runtime, or a version manager's shim for it,
// needs to start. The worker drops even that before it loads a package.
func environment(runtime Runtime) []string {
	env := []string{}
	for _, name := range []string{"PATH", "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "SystemRoot", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	if runtime.Electron {
		env = append(env, "ELECTRON_RUN_AS_NODE=1")
	}
	return env
}
