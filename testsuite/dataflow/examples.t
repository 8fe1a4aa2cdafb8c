# The three models of `make dataflow`, at small sizes. Each checks its own result.
use strict;
use warnings;
use Models;
use Ofl;
use Test::More;

my $folder = root() . '/build/examples/dataflow';
like(run(["$folder/producer_consumer", 1000])->{stdout}, qr/the total is 499500 after 1000 cycles/, 'producer and consumer');

my ($alone, $spread) = (run(["$folder/cdma", 200]), on_ranks(2, ["$folder/cdma", 200]));
like($_->{stdout}, qr/\ACDMA: 0 of 1600 bits are wrong[^\n]*\n\z/, 'the radio link, on one rank and on two') for $alone, $spread;

# Its dozen kernels would take as many seconds to build, and cases.t has buffers on the device.
my @saliency = ("$folder/saliency", scratch('picture.ppm'), 8, 128);
succeeded(run(\@saliency, env => {OFL_DEVICE => 'serial'}), 'the saliency model finds the odd bar and the ball');
my $picture = read_file(scratch('picture.ppm'));
is(length($picture), length("P6 512 128 255\n") + 3 * 512 * 128, 'it writes its picture');
unlink(scratch('picture.ppm'));
succeeded(on_ranks(2, \@saliency, env => {OFL_DEVICE => 'serial'}), 'and runs on two ranks');
ok(read_file(scratch('picture.ppm')) eq $picture, 'with the same picture');
done_testing();
