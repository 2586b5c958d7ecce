package selftest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"dsh-retry-five/patcher/msg"
)

// silenceLimit ends a worker that is too stuck to cut off its own cases.
const silenceLimit = 2 * time.Minute

// A job is one run of js/worker.mjs.
type job struct {
	target Target
	only   []string
	full   bool
	// control asks only whether each case can be driven.
	control bool
}

// A report is what a worker said. Each line of its output sets some of the fields.
type report struct {
	// Runtime stays empty if the runtime did not start or is too old.
	Runtime   string          `json:"runtime"`
	Plan      []planned       `json:"plan"`
	Loaded    bool            `json:"loaded"`
	LoadError string          `json:"loadError"`
	Ended     map[string]Case `json:"ended"`
}

type planned struct {
	ID       string `json:"id"`
	Expected int    `json:"expected"`
	// Core marks a case without which a run proves too little to pass.
	Core bool `json:"core"`
}

func (r report) result(p planned) Case {
	c, ok := r.Ended[p.ID]
	if !ok {
		c.Detail = "the test stopped before this case ended"
	}
	c.ID, c.Expected = p.ID, p.Expected
	return c
}

func (r report) failed() (ids []string) {
	for _, p := range r.Plan {
		if !r.result(p).Passed {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

func (r report) loadProblem() msg.Text {
	if r.LoadError == "" {
		return msg.T("the runtime stopped", "运行时中途退出")
	}
	return msg.Text{EN: r.LoadError, ZH: r.LoadError}
}

// runWorker runs j in a temporary folder, and fails only if it cannot fill that folder.
func runWorker(ctx context.Context, runtime Runtime, j job, progress func(done, total int)) (report, error) {
	dir, err := os.MkdirTemp("", "dsh-retry-five-test-")
	if err != nil {
		return report{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // What stays is in the system's temporary folder, and changes no result.
	if err := os.CopyFS(filepath.Join(dir, "test"), Files()); err != nil {
		return report{}, err
	}
	input, err := json.Marshal(map[string]any{
		"archive": j.target.Archive, "packages": j.target.Packages, "sources": j.target.Sources, "host": j.target.Host,
		"plugin": j.target.Plugin, "only": j.only, "full": j.full, "control": j.control, "temp": dir,
	})
	if err != nil {
		return report{}, err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceLimit, cancel)
	defer silence.Stop()
	cmd := exec.CommandContext(ctx, runtime.Path, filepath.Join(dir, "test", "worker.mjs"))
	cmd.Env = environment(runtime)
	cmd.Stdin = bytes.NewReader(input)
	cmd.WaitDelay = time.Second
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return report{}, nil
	}
	// A version manager's shim can die and leave its Node holding the pipe.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()

	var r report
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		// Anything else was printed by a package, and may hold what must not be shown.
		line, ours := bytes.CutPrefix(lines.Bytes(), []byte("dsh-retry-five "))
		if !ours || json.Unmarshal(line, &r) != nil {
			continue
		}
		silence.Reset(silenceLimit)
		if progress != nil && r.Loaded {
			progress(len(r.Ended), len(r.Plan))
		}
	}
	cancel()
	_ = cmd.Wait() // The report says how far the worker got.
	return r, nil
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
