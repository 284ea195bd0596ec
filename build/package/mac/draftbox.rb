class Draftbox < Formula
  desc "Sandboxes in which AI agents work on a draft of your project"
  homepage "https://github.com/draftbox-dev/draftbox"
  version "@VERSION@"
  license "Apache-2.0"

  if Hardware::CPU.arm?
    url "@URL@/draftbox_@VERSION@_darwin_arm64.tar.gz"
    sha256 "@ARM64@"
  else
    url "@URL@/draftbox_@VERSION@_darwin_amd64.tar.gz"
    sha256 "@AMD64@"
  end

  depends_on "lima"
  depends_on macos: :ventura

  def install
    bin.install Dir["bin/*"]
    share.install "share/draftbox", "share/doc", "share/man"
    bash_completion.install "share/bash-completion/completions/draftbox"
    zsh_completion.install "share/zsh/site-functions/_draftbox"
    fish_completion.install "share/fish/vendor_completions.d/draftbox.fish"
  end

  test do
    assert_equal "draftbox #{version}", shell_output("#{bin}/draftbox version").chomp
    assert_path_exists pkgshare/"draftbox-guest-linux-arm64"
    assert_path_exists pkgshare/"draftbox-guest-linux-amd64"
  end
end
