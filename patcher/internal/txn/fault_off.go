//go:build !faults

package txn

// fault is called before each file operation. Only a build with the "faults"
// tag, which the tests make, can have it fail.
func fault(_, _ string) error { return nil }
