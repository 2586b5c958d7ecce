package patcher

import (
	"context"
	"errors"
	"io"
	"os"

	"dsh-retry-five/patcher/internal/txn"
	"dsh-retry-five/patcher/msg"
)

// A plan is the changes that a command will make, in order. Whatever prefix of
// it a killed run leaves, the app starts and the next run can tell what happened.
type plan struct {
	changes         []txn.Change
	replacesArchive bool
	source          io.Closer // what the changes read from, if the plan opened it
	diff            string    // for a dry run: what changes besides the modules
	notes           []Note    // for the report, once the changes are made
}

func (p *plan) put(name string, data []byte) { p.changes = append(p.changes, txn.Put(name, data)) }

// close may be called more than once, and on nil.
func (p *plan) close() {
	if p != nil && p.source != nil {
		_ = p.source.Close()
	}
}

// commit makes a plan's changes, unless the site has changed since the survey.
// The behaviour test takes long enough for an update to land, or for the app
// to be started.
func commit(ctx context.Context, s *survey, p *plan) error {
	stillQuit := func() error {
		if !p.replacesArchive {
			return nil
		}
		running, err := s.install.Running()
		if running {
			return errRunning
		}
		return err
	}
	err := txn.Commit(s.root, p.changes, func() error {
		// Windows cannot replace a file that we hold open.
		p.close()
		_ = s.Close()
		for name, before := range s.seen {
			if now, err := os.Stat(s.path(name)); err != nil || !os.SameFile(now, before) ||
				now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime()) {
				return errChangedMeanwhile(name)
			}
		}
		for _, name := range s.files {
			if _, err := os.Stat(s.path(name)); err == nil && s.seen[name] == nil {
				return errChangedMeanwhile(name)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return stillQuit()
	})
	// Windows calls a rename over an open file "access denied".
	if os.IsPermission(err) && s.Close() == nil && errors.Is(stillQuit(), errRunning) {
		return errRunning
	}
	return withRoom(err, txn.Size(p.changes))
}

func errChangedMeanwhile(name string) error {
	return msg.Refuse("changed-meanwhile",
		msg.T("%s was changed by another program meanwhile", "%s 在此期间被其他程序改动了", name),
		msg.T("let the update finish, then run this again", "请等更新结束后重新运行"))
}
