# Makes the edits given on stdin in the current folder, then lists it.
# An edit is "VERB PICK PICK MODE NAME DATA", with NAME and DATA in hex. A pick
# chooses among the paths that exist by then. Links are never followed.
use strict;

sub walk {
    my ($dir) = @_;
    opendir(my $handle, $dir) or die "$dir: $!";
    my @names = sort grep { !/^\.\.?\z/ && "$dir/$_" !~ m{^\./(\.git|\.gitignore|draftbox\.yaml)\z} } readdir $handle;
    return map { my $path = "$dir/$_"; ($path, folder($path) ? walk($path) : ()) } @names;
}
sub folder { lstat $_[0] and -d _ }
sub file   { lstat $_[0] and -f _ }
sub pick   { my $n = shift; @_ ? $_[$n % @_] : './nothing' }
sub put    { open(my $handle, $_[0], $_[1]) or return; print $handle $_[2] }

sub remove {
    my ($path) = @_;
    return unlink $path unless folder($path);
    chmod 0755, grep { folder($_) } $path, walk($path);
    folder($_) ? rmdir : unlink for reverse $path, walk($path);
}

# An edit may fail, in a read-only folder say. The listing tells what came of it.
while (<STDIN>) {
    chomp;
    my ($verb, $i, $j, $mode, $name, $data) = split / /, $_, 6;
    $_ = pack 'H*', $_ for $name, $data;
    my @all = walk('.');
    my ($old, $file) = (pick($i, @all), pick($i, grep { file($_) } @all));
    my @folders = grep { folder($_) } @all;
    my $new = pick($j, '.', @folders) . "/$name";
    my $target = pick($j, 'a', '../b', '/nowhere', '.', "odd \xff");
    if    ($verb eq 'write')     { -l $new or put('>', $new, $data) }
    elsif ($verb eq 'append')    { put('>>', $file, $data) }
    elsif ($verb eq 'mkdir')     { mkdir $new }
    elsif ($verb eq 'symlink')   { symlink $target, $new }
    elsif ($verb eq 'hardlink')  { link $file, $new }
    elsif ($verb eq 'chmod')     { -l $old or chmod oct($mode) | (folder($old) ? 0100 : 0), $old }
    elsif ($verb eq 'remove')    { remove($old) }
    elsif ($verb eq 'to-file')   { remove($old); -l $old or put('>', $old, $data) }
    elsif ($verb eq 'to-link')   { remove($old); symlink $target, $old }
    elsif ($verb eq 'to-folder') { remove($old); mkdir $old and $j % 2 and put('>', "$old/$name", $data) }
    else {
        $old = pick($i, @folders) if $verb eq 'move-folder';
        $new = pick($j, @all) if $verb eq 'move-over';
        rename $old, $new or !$!{EXDEV} or die "rename $old: $!";
    }
}

for my $path (walk('.')) {
    my $mode = (lstat $path)[2] // die "$path is listed, but: $!";
    my ($kind, $content) = -l _ ? ('link', readlink $path) : -d _ ? ('folder', '') : ('file', '');
    if ($kind eq 'file') {
        open(my $handle, '<', $path) or die "$path: $!";
        local $/;
        $content = <$handle>;
    }
    printf "%s %s %o %s\n", unpack('H*', substr $path, 2), $kind, $mode & 0777, unpack('H*', $content);
}
