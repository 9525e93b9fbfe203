package lang

// A Mirror finds out where the operator's own package manager fetches from.
type Mirror struct {
	// Query is a command that prints the package manager's settings as name=value lines.
	Query []string
	// Configure turns those settings into variables for setup.
	Configure func(host Host, settings map[string]string)
	// ForceProxy changes the variables so that a mirror on the server's loopback is reached through
	// the proxy. It returns the "host:port" addresses that the proxy must then allow.
	ForceProxy func(env map[string]string) []string
}

// A Host is what Mirror.Configure may read and record.
type Host struct {
	// Getenv reads the operator's environment.
	Getenv func(name string) string
	// Environ lists it, as NAME=value.
	Environ []string
	// ReadFile reads one of the operator's files, or returns nil.
	ReadFile func(name string) []byte
	// Trust lets setup reach a web address, and returns it without credentials. Anything else gives "".
	Trust func(address string) string
	// LogIn has the proxy sign in to a registry for setup. Trust does so for the credentials in an address.
	// The address may start with "//", and an empty account is ignored.
	LogIn func(address string, account Account)
	// Set gives variables a value in setup, unless the value is empty.
	Set func(value string, names ...string)
	// Certificates offers files of trusted certificates. Setup uses the one that exists and has the highest priority.
	Certificates func(priority int, files ...string)
}

// An Account is a bearer token, or else a user and a password.
type Account struct{ User, Password, Token string }

// AuthorityVariable is set in a setup whose proxy signs in to registries. It names a file whose first certificate
// a tool must trust to reach them. The CertificateVariables name the same file.
const AuthorityVariable = "HANDOFF_PROXY_CA"
