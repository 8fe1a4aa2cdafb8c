// Gives host code and device code the same fused multiply-adds, so that a block has the same bits on both.
#pragma once

// Call it before the file's functions are translated.
void contract_products();
