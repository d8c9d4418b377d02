/** What the search tab looks through until the visitor pastes something else. */
export const CORPUS = `The sanderling chases each retreating wave down the beach and snatches what it uncovers.
The Arctic tern makes the longest migration known, from one polar summer to the other.
A peregrine falcon dives on its prey faster than any other animal can move.
An oystercatcher prises mussels open with its long orange bill.
Emperor penguins huddle through the Antarctic winter, each father with an egg on his feet.
Owls hunt in the dark by ear, on wings that make almost no sound.
The moon's gravity raises two tides a day on most coasts.
A lighthouse warns ships away from the rocks after sunset.
Marram grass binds loose sand, and so builds dunes.
An octopus changes its colour and texture to hide from predators.
Kelp grows in underwater forests that shelter otters and young fish.
Fruit flies find a ripe banana from the farthest corner of the kitchen.
Sourdough rises because wild yeast fills it with carbon dioxide.
Espresso is brewed by forcing hot water through finely ground coffee.
A pinch of salt makes chocolate taste sweeter.
WebAssembly runs compiled code in the browser at close to native speed.
SIMD instructions do the same arithmetic on several numbers at once.
A web worker keeps heavy computation from freezing the page.
Quantisation shrinks a neural network by storing its weights as small integers.
A cache keeps recently used data close to the processor.
Saturn's rings are mostly pieces of water ice.
Light from the sun takes about eight minutes to reach us.
A violin has four strings, tuned a fifth apart.
In chess, only the knight can jump over other pieces.`;
