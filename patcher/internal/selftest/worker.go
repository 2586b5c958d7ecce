package selftest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"dsh-retry-five/patcher/internal/txn"
)

// patience ends a worker that is too stuck to cut off its own cases. It counts
// ticks of a second, so the time of a Ctrl-Z or a sleep is left out.
const patience = 120

// A job is what one worker runs. A worker is a process that runs js/worker.mjs.
type job struct {
	runtime Runtime
	target  Target
	only    []string
	rows    fs.FS
	// control asks only whether each case can be driven.
	control bool
	// gentle asks little of the machine.
	gentle bool
	// onNews, if not nil, gets each piece of the report.
	onNews func(report)
}

// runOnce runs j in a temporary folder, which is gone when it returns.
func runOnce(ctx context.Context, j job) report {
	// A worker changes its working folder.
	parent, absErr := filepath.Abs(os.TempDir())
	dir, err := os.MkdirTemp(parent, "dsh-retry-five-test-")
	defer func() { _ = txn.RemoveTemp(dir) }() // What stays is in the system's temporary folder, and changes no result.
	var order []byte
	if err = cmp.Or(absErr, err); err == nil {
		order, err = j.prepare(dir)
	}
	if err != nil {
		return report{Trouble: cmp.Or(shortage(err), noTemp)}
	}
	return j.work(ctx, filepath.Join(dir, "js", "worker.mjs"), order)
}

// prepare lays the scripts out in dir as they lie in this package, and returns the worker's line of input.
func (j job) prepare(dir string) ([]byte, error) {
	temp := filepath.Join(dir, "temp")
	if err := cmp.Or(os.CopyFS(dir, scripts), os.Mkdir(temp, 0o700)); err != nil {
		return nil, err
	}
	var rows []string
	if j.rows != nil {
		folder := filepath.Join(dir, "testdata", "rows")
		names, err := fs.Glob(j.rows, "*.mjs")
		if err := cmp.Or(err, os.CopyFS(folder, j.rows)); err != nil {
			return nil, err
		}
		for _, name := range names {
			rows = append(rows, filepath.Join(folder, name))
		}
	}
	t := j.target
	order, err := json.Marshal(map[string]any{
		"archive": t.Archive, "packages": t.Packages, "sources": t.Sources, "plugin": t.Plugin,
		"host": t.Host, "hostSource": t.HostSource, "hookFiles": t.HookFiles,
		"only": j.only, "rows": rows, "control": j.control, "gentle": j.gentle, "temp": temp,
	})
	return append(order, '\n'), err
}

// work starts the worker, and returns its report once the process is gone.
func (j job) work(ctx context.Context, script string, order []byte) (r report) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	// Left to itself, V8 takes 100 MiB more for young objects, and is no faster.
	cmd := exec.CommandContext(ctx, j.runtime.Path, "--max-semi-space-size=8", script)
	cmd.Env = environment(j.runtime)
	cmd.WaitDelay = time.Second
	stdin, stdout, err := startPiped(cmd)
	if err != nil {
		return report{Trouble: shortage(err)}
	}
	// A version manager's shim can die and leave its Node holding the pipes.
	context.AfterFunc(ctx, func() { _, _ = stdin.Close(), stdout.Close() })
	go func() { _, _ = stdin.Write(order) }() // If the worker is gone, its output ends too.

	var silentTicks atomic.Int32
	go func() {
		defer kill()
		for ticks := time.Tick(time.Second); silentTicks.Load() <= patience; silentTicks.Add(1) {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
	}()
	exited := false
	readReport(stdout, func(news report) {
		silentTicks.Store(0)
		exited = exited || news.Exited
		r.add(news)
		if j.onNews != nil {
			j.onNews(news)
		}
	})
	_ = cmd.Wait() // The report says how far the worker got.

	// A program that says nothing and exits by itself is no runtime.
	if !exited && silentTicks.Load() <= patience && (r.Runtime != "" || cmd.ProcessState.ExitCode() < 0) {
		r.Trouble = killed
	}
	return r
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
