package lang

// A SharedBuild fills a build cache with the toolchain's own parts, such as the packages of its standard library.
// The result serves every repository, so its scripts run offline in an empty folder.
type SharedBuild struct {
	// Uses lists the parts that a tree seems to need. The names come from the repository, and may be anything.
	Uses func(tree *Tree, machine Machine) []string
	// List is a script that prints the parts that the toolchain has.
	List string
	// Script builds some of the parts that List printed.
	Script func(parts []string) string
}
