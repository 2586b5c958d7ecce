package selftest

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"syscall"

	"dsh-retry-five/patcher/msg"
)

// A report is what a worker said, in the words of js/worker.mjs.
type report struct {
	// Runtime stays empty if the runtime did not start or is too old.
	Runtime   string            `json:"runtime"`
	Plan      []planned         `json:"plan"`
	Loaded    *bool             `json:"loaded"`
	LoadError string            `json:"loadError"`
	HookOff   bool              `json:"hookOff"`
	Lacks     []string          `json:"lacks"`
	Ended     map[string]ending `json:"ended"`
	Exited    bool              `json:"exited"`
	// Trouble accounts for whatever has no result.
	Trouble trouble `json:"trouble"`

	// secondTry lists the cases that passed only in a second worker.
	secondTry []string
}

type planned struct {
	ID       string `json:"id"`
	Expected int    `json:"expected"`
	// Core marks a case without which a run proves too little to pass.
	Core bool `json:"core"`
	// Layer names what the case needs beyond the heart, if anything.
	Layer string `json:"layer"`
}

type ending struct {
	Case
	// Harm marks a failure that neither the control nor a second run excuses.
	Harm    bool    `json:"harm"`
	Trouble trouble `json:"trouble"`
	// Costs are those of a layer's case: what it did too often, and how far else it went wrong.
	Costs *struct {
		Excess []int `json:"excess"`
		Wrongs []int `json:"wrongs"`
	} `json:"costs"`
}

// exceeds reports whether a layer's case did something too often, and more often than in the control.
func (e ending) exceeds(control ending) bool {
	return e.Costs != nil && control.Costs != nil && !atMost(e.Costs.Excess, control.Costs.Excess)
}

// noWorseThan reports whether a layer's case cost no more than it did in the control.
func (e ending) noWorseThan(control ending) bool {
	return e.Costs != nil && control.Costs != nil && !e.exceeds(control) && atMost(e.Costs.Wrongs, control.Costs.Wrongs)
}

func atMost(counts, limits []int) bool {
	return slices.EqualFunc(counts, limits, func(count, limit int) bool { return count <= limit })
}

func union(sorted []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sorted, more))))
}

func (r report) loaded() bool { return r.Loaded != nil && *r.Loaded }

func (r report) ending(p planned) ending {
	e, ok := r.Ended[p.ID]
	if !ok {
		e.Expected, e.Detail, e.Trouble = p.Expected, "the test stopped before this case ended", r.Trouble
	}
	e.ID = p.ID
	return e
}

// doubtful lists the cases that failed without doing harm.
func (r report) doubtful() (ids []string) {
	for _, p := range r.Plan {
		if e := r.ending(p); !e.Passed && !e.Harm {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

func (r report) troubled() bool {
	return r.Trouble != "" || slices.ContainsFunc(r.Plan, func(p planned) bool { return r.ending(p).Trouble != "" })
}

// add takes in later news. The first plan stays, and so does a load that succeeded.
func (r *report) add(news report) {
	if r.Runtime == "" {
		r.Runtime, r.Plan = news.Runtime, news.Plan
	}
	if news.Loaded != nil && !r.loaded() {
		r.Loaded = news.Loaded
	}
	if news.LoadError != "" {
		r.LoadError = news.LoadError
	}
	if news.Trouble != "" {
		r.Trouble = news.Trouble
	}
	r.HookOff = r.HookOff || news.HookOff
	r.Lacks = union(r.Lacks, news.Lacks...)
	if r.Ended == nil {
		r.Ended = map[string]ending{}
	}
	maps.Copy(r.Ended, news.Ended)
}

// A trouble is a way in which the machine spoils a run.
type trouble string

// The first four are also named in js/machine.mjs.
const (
	fewFiles    trouble = "files"
	noSpace     trouble = "space"
	noMemory    trouble = "memory"
	paused      trouble = "paused"
	killed      trouble = "killed"
	noProcesses trouble = "processes"
	noTemp      trouble = "temp"
)

var troubles = map[trouble]msg.Text{
	fewFiles:    msg.T("too few files may be open on this machine (see ulimit -n)", "本机允许同时打开的文件太少（见 ulimit -n）"),
	noSpace:     msg.T("the temporary folder is full", "临时文件夹的空间不足"),
	noMemory:    msg.T("this machine gives a process too little memory for Node to make requests (see ulimit -v)", "本机给单个进程的内存太少，Node 无法发出请求（见 ulimit -v）"),
	paused:      msg.T("the test was paused, or the machine slept or was too busy", "测试被暂停，或本机进入了睡眠或过于繁忙"),
	killed:      msg.T("the test's process was killed or crashed, perhaps for lack of memory", "测试进程被终止或崩溃，可能是内存不足"),
	noProcesses: msg.T("this machine cannot start another process", "本机无法再启动新的进程"),
	noTemp:      msg.T("the temporary folder cannot be written", "无法写入临时文件夹"),
}

// shortage returns the trouble that err shows, if any.
func shortage(err error) trouble {
	const windowsDiskFull = 112
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case errno == syscall.EMFILE, errno == syscall.ENFILE:
		return fewFiles
	case errno == syscall.ENOSPC, errno == syscall.EDQUOT, errno == syscall.EFBIG, runtime.GOOS == "windows" && errno == windowsDiskFull:
		return noSpace
	case errno == syscall.EAGAIN, errno == syscall.ENOMEM:
		return noProcesses
	}
	return ""
}
